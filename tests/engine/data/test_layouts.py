"""One small table, laid out as people and programs save it, always gives the same numbers."""

import random

import pytest

from engine.data.loading import load, read_table
from engine.data.tables.options import ReadOptions
from engine.messages import InputError

HEADER = "town,size,beds,rent"
ROWS = ["Bergen,61.5,2,910.25", "Nîmes,48.25,1,640.5", "Bergen,95.5,4,1410", "Nîmes,72,3,880.75", "Bergen,33.5,1,570"]
BODY = "\n".join(ROWS) + "\n"
CLEAN = f"{HEADER}\n{BODY}"
X = [[0, 61.5, 2], [1, 48.25, 1], [0, 95.5, 4], [1, 72, 3], [0, 33.5, 1]]
Y = [910.25, 640.5, 1410, 880.75, 570]


def each(form, lines=(HEADER, *ROWS)):
    return "".join(form.format(*line.split(","), n=number) + "\n" for number, line in enumerate(lines))


def inserted(line):
    return "\n".join([HEADER, *ROWS[:2], line, *ROWS[2:]])


SILENT = {
    "clean": CLEAN,
    "no final newline": CLEAN.strip(),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank between rows": CLEAN.replace("\n", "\r\r\n"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": each('{},"{}",{},"{}"').replace(".", ","),
    "separator declared": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "padded": each("{:8},{:>8} ,{:>5} ,{:>9} "),
    "aligned": each("{:>8}{:>8}{:>6}{:>10}  "),
    "tabs and spaces": each("{}\t{}   {}   {}"),
    "quoted": each('"{}","{}","{}","{}"'),
    "single quotes": each("'{}',{},{},{}"),
    "trailing separators": each("{},{},{},{},,"),
    "trailing separator on rows only": HEADER + "\n" + each("{},{},{},{},", ROWS),
    "trailing separator on header only": f"{HEADER},\n{BODY}",
    "leading separator": each(",{},{},{},{}"),
    "rows of separators": f",,,\n{inserted(',,,')}\n,,,\n,,,\n",
    "comments": f"# made today, by me, for you, all\n# units: m2\n{CLEAN}",
    "commented header": f"# survey\n#{CLEAN}",
    "commented header with spaces": "# " + CLEAN.replace(",", " "),
    "markdown": each("| {} | {} | {} | {} |", [HEADER, "---,--:,--:,--:", *ROWS]),
    "psql": each(" {} | {} | {} | {}", [HEADER]) + "-----+----+---+---\n" + each(" {} | {} | {} | {}", ROWS),
    "code fence": f"```csv\n{CLEAN}```\n",
    "underlined": each("{:8}{:8}{:6}{:8}", [HEADER, "----,----,----,----", *ROWS]),
}
NOTED = {
    "title": (f"Rents, by town\n\n{CLEAN}", "skipped-lines"),
    "padded title": (f"Rents,,,\nSpring,2024,,\n,,,\n{CLEAN}", "skipped-lines"),
    "details": (f"Exported:,2024-05-01\nRows:,5\nBy:,Ann\n{CLEAN}", "skipped-lines"),
    "title with as many words": ("Rents in two towns\n\n" + CLEAN.replace(",", " "), "skipped-lines"),
    "groups above": (f"Place,Flat,,Money\n{CLEAN}", "skipped-lines"),
    "units": (f"{HEADER}\n,m²,count,EUR\n{BODY}", "skipped-lines"),
    "one unit": (f"{HEADER}\n,[m2],,\n{BODY}", "skipped-lines"),
    "types": (f"{HEADER}\nstring,float,int,float\n{BODY}", "skipped-lines"),
    "repeated header": (inserted(HEADER), "skipped-lines"),
    "comment among rows": (inserted("# checked up to here"), "skipped-lines"),
    "totals": (f"{CLEAN}Total,310.75,11,4411.5\n", "footer"),
    "totals and means": (f"{CLEAN}\nGrand total:,,,4411.5\nAverage,62.15,2.2,882.3\n", "footer"),
    "means": (f"{CLEAN}Mean,62.15,2.2,882.3\n", "footer"),
    "unlabelled totals": (f"{CLEAN},310.75,11,4411.5\n", "footer"),
    "totals in Finnish": (f"{CLEAN}Yhteensä,310.75,11,4411.5\n", "footer"),
    "padded remark": (f"{CLEAN},,,\nSource: our own survey,,,\n", "footer"),
    "remark": (f"{CLEAN}(5 rows)\n", "ragged-rows"),
    "long row": (inserted("Bergen,1,2,3,4"), "ragged-rows"),
    "long first row": (f"{HEADER}\nBergen,1,2,3,4\n{BODY}", "ragged-rows"),
    "short row": (inserted("Bergen,1,2"), "ragged-rows"),
    "remarks at the side": (f"{HEADER},,\n{ROWS[0]},,0.9\n" + each("{},{},{},{},,", ROWS[1:]), "left-out"),
    "index": (f",{HEADER}\n" + each("{n},{},{},{},{}", ROWS), "left-out"),
    "row numbers under #": (f"#,{HEADER}\n" + each("{n},{},{},{},{}", ROWS), "left-out"),
    "row names": (f"{HEADER}\n".replace(",", " ") + each('"r{n}" {} {} {} {}', ROWS), "row-names"),
}


def assert_clean(data):
    assert [feature.name for feature in data.features] == ["town", "size", "beds"]
    assert data.features[0].levels == ("Bergen", "Nîmes")
    assert (data.X.tolist(), data.y.tolist(), data.target) == (X, Y, "rent")


def codes(data):
    return {note.code for note in data.notes} - {"rare-levels"}


@pytest.mark.parametrize("text", SILENT.values(), ids=SILENT)
def test_layouts_that_need_no_remark(text):
    data = load(text.encode())
    assert_clean(data)
    assert not codes(data)


@pytest.mark.parametrize(("text", "code"), NOTED.values(), ids=NOTED)
def test_whatever_is_passed_over_is_noted(text, code):
    data = load(text.encode())
    assert_clean(data)
    assert code in codes(data)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert_clean(load(CLEAN.encode(encoding)))


def test_flags_settle_the_rest():
    text = "a:b:c:d\n1:2:3:4\n" + CLEAN.replace(",", ":")
    assert_clean(load(text.encode("cp850"), encoding="cp850", sep=":", skip=2))
    assert read_table(b"5,9\n1,7\n4,2\n", ReadOptions(header=True)).names == ("5", "9")
    assert read_table(CLEAN.encode(), ReadOptions(header=False)).rows == 6


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (BODY, ("column1", "column2", "column3", "column4"), 5),
        ("Bergen,unknown,2,3.5\n" + BODY, ("column1", "column2", "column3", "column4"), 6),
        ("NA,2.5\n1,3.5\n2,4.5\n", ("column1", "column2"), 3),
        ("0,1\n1,3\n2,5\n3,7\n", ("column1", "column2"), 4),
        ("0 1\n0.5 1.7\n1 2.2\n", ("column1", "column2"), 3),
        ("1,2,3\n4,6,9\n7,1,5\n", ("column1", "column2", "column3"), 3),
        ("Readings\n1.5,2\n2.5,7\n3.5,1\n", ("column1", "column2"), 3),
        ("0,1,2\n.5,.7,.1\n.2,.9,.4\n", ("0", "1", "2"), 2),
        (",0,1\n0,.5,.7\n1,.2,.9\n2,.3,.1\n", ("column1", "0", "1"), 3),
        ("land,2019,2020\nPeru,4.5,6\nChad,3.5,1\n", ("land", "2019", "2020"), 2),
        ("land,1990,2000,2005\nPeru,4.5,6,1\nChad,3.5,1,9\n", ("land", "1990", "2000", "2005"), 2),
        ("400,410,420,fat\n.1,.5,.2,7\n.3,.2,.6,9\n", ("400", "410", "420", "fat"), 2),
        ("400.5,411.2,420.7,fat\n.1,.5,.2,7\n.3,.2,.6,9\n", ("400.5", "411.2", "420.7", "fat"), 2),
        ("a,a,,a_2\n1,2,3,4\n5,6,7,9\n", ("a", "a_3", "column3", "a_2"), 2),
        ('"floor\narea",y\n1,2\n3,5\n', ("floor area", "y"), 2),
        ("t,v\ns,m/s\n1,2\n3,5\n", ("t", "v"), 2),
        ("Author,Ann\nx,y\n1,2\n3,5\n", ("x", "y"), 2),
        ("Rows,2\nx,y\n1,2\n3,5\n", ("x", "y"), 2),
        ("Na,K\n1,2\n3,5\n", ("Na", "K"), 2),
        ("x,y,remark\n1,2\n3,5\n4,4,late\n6,1\n", ("x", "y", "remark"), 4),
        ("a,b,c,y\n,,,1\n,,,2\n3,4,5,6\n7,8,1,2\n", ("a", "b", "c", "y"), 4),
        ("x,y\nlow,high\nlow,low\nhigh,low\n", ("x", "y"), 3),
        ("floor area\n1.5\n2.5\n", ("floor area",), 2),
        ("size\n1,5\n2,25\n3\n", ("size",), 3),
        ("when\n2024-01-01 10:00\n2024-01-02 11:30\n", ("when",), 2),
        ("This line says a little about it.\n" * 60 + "x,y\n" + "1,2\n3,5\n" * 20, ("x", "y"), 40),
        ("10m,20m,50m\n1.5,2.5,6\n1.7,2.9,7\n", ("10m", "20m", "50m"), 2),
        ("time (s) height [m]\n0.0 1.5\n1.0 2.5\n", ("time (s)", "height [m]"), 2),
        ("% made by hand\n% x y\n% m kg\n1 2\n3 4\n5 9\n", ("x", "y"), 3),
        ("% for,% against\n1,2\n3,4\n", ("% for", "% against"), 2),
        ("size,y\nsmall,1\n2,2\n3,5\n4,1\n", ("size", "y"), 4),
        ("day,low,high\nTicker,AB,AB\nDate,,\n2024-01-02,1,8\n2024-01-03,2,5\n", ("day", "low", "high"), 2),
        ("x,y\n1,2\n2,3\n3,5\n4,4\n\nname,value\nslope,1.2\nr2,0.9\n", ("x", "y"), 4),
        ("x;y\n1;2\n", ("x", "y"), 1),
        ("name,x,y\nAnn,1,2\nBob,3,1\nEve,2,2\nMax,5,4\n", ("name", "x", "y"), 4),
        ("film,x,y\nUp,1,2\nJaws,3,1\nTotal Recall,5,4\n", ("film", "x", "y"), 3),
        ("grade,y\nGood,1\nPoor,2\nGood,4\nAverage,3\n", ("grade", "y"), 4),
        ("x,y\n1,1\n2,2\n3,4\n4,8\n5,15\n", ("x", "y"), 5),
        ("tag,y\n#1,2\n#2,5\n#1,3\n", ("tag", "y"), 3),
        ("size,y\n5'10\",2\n6'1\",5\n5'10\",3\n", ("size", "y"), 3),
    ],
)
def test_finds_the_names_and_every_row(text, names, rows):
    table = read_table(text.encode())
    assert (table.names, table.rows) == (names, rows)


def test_aligned_text_may_have_spaces_and_gaps_in_its_cells():
    rows = ["town,floor area,rent", "New York,61.5,910", "Oslo,,640", "New York,95.0,1410"]
    data = load(each("{:10}{:>10}{:>6}", rows).encode())
    assert [feature.name for feature in data.features] == ["town", "floor area"]
    assert str(data.X.tolist()) == "[[0.0, 61.5], [1.0, nan], [0.0, 95.0]]"


def test_rows_that_a_stray_quote_swallows_are_named():
    table = read_table(b't\tx\ty\n"Big\t1\t1\nb\t2\t2\n12"\t3\t5\nd\t4\t1\ne\t4\t2\n')
    assert [(note.code, "line 2" in note.message) for note in table.notes] == [("open-quote", True)]


def test_subtotals_among_the_rows_are_pointed_out():
    assert "subtotals" in codes(load(inserted("Bergen Total,1,2,3").encode()))


@pytest.mark.parametrize("filler", ["word ", "-", "1"])
def test_a_cell_may_be_very_long(filler):
    assert read_table(f"a,y\n{filler * 150_000}x,1\nb,2\nc,4\n".encode()).column("y").values.tolist() == [1, 2, 4]


def test_a_ragged_row_is_named_by_its_line():
    data = load(b'a,note,y\n1,"two\nlines",2\n2,x,3\n3,x\n4,x,5\n5,x,6,7\n6,x,1\n')
    messages = [note.message for note in data.notes if note.code == "ragged-rows"]
    assert messages == [
        "Left out 1 row with fewer than 3 fields: line 5.",
        "Left out 1 row with more than 3 fields: line 7.",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('a,b\n1,2\n3,"4\n5,6\n', "Line 3 has a quote"),
        ("a,b\n1,5,2,5\n3,5,4,5\n2,5,1,5\n", "Line 1 has 2 names"),
        ("a,b\n1,2,5\n1,4,5\n1,1,5\n1,3,5\n", "Line 1 has 2 names"),
        ("a,b\n", "no rows"),
    ],
)
def test_what_cannot_be_laid_out_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(text.encode())


@pytest.mark.parametrize(
    ("top", "names"),
    [
        ("In,,Out,,\nt,rh,t,rh,y", "In t,In rh,Out t,Out rh,y"),
        ("In,In,Out,Out,\nt,rh,t,rh,y", "In t,In rh,Out t,Out rh,y"),
        ("Report\n\n,In,,Out\nsite,t,rh,t,rh", "site,In t,In rh,Out t,Out rh"),
        ("site,In,,Out,y\n,t,rh,t,", "site,In t,In rh,Out t,y"),
        ("t,t,rh,rh,y\nmin,max,min,max,", "t min,t max,rh min,rh max,y"),
        ("In,,Out,,\nt,rh,t,rh,y\nC,%,C,%,kW", "In t,In rh,Out t,Out rh,y"),
        (",2019,,2020,\nsite,t,rh,t,rh", "site,2019 t,2019 rh,2020 t,2020 rh"),
        ("Report,,,,\nt,rh,t,rh,y", "t,rh,t_2,rh_2,y"),
    ],
)
def test_two_header_rows_join_where_one_does_not_name_every_column(top, names):
    table = read_table((top + "".join(f"\n{n}.5,{n % 3},{n * n},7.5,{9 - n}" for n in range(8))).encode())
    assert (",".join(table.names), table.rows) == (names, 8)


def test_a_name_may_also_be_a_level():
    body = "".join(f"{('single', 'married')[n % 2]},{20 + n},{n * n % 7}\n" for n in range(12))
    assert read_table(f"married,age,y\n{body}".encode()).names == ("married", "age", "y")
    assert read_table(body.encode()).rows == 12


@pytest.mark.parametrize("first", ["<2,<3", "ABSENT,ABSENT"])
def test_a_first_row_of_words_that_recur_is_data(first):
    rows = [first if n % 5 == 0 else f"{n}.5,{n * n}" for n in range(30)]
    table = read_table("\n".join(["a,b", *rows]).encode())
    assert (table.names, table.rows) == (("a", "b"), 30)


SHOPS = [("North", [3, 5, 9]), ("South", [4, 11]), ("East", [7]), ("West", [2, 6, 13])]


@pytest.mark.parametrize("label", ["{} total,", "Subtotal,", "{},Total", ",Sum", "Total {},"])
@pytest.mark.parametrize("closing", ["", "Grand total,,,60,120\n"])
def test_subtotals_that_add_up_are_left_out_and_rows_keep_their_numbers(label, closing):
    text = "region,shop,rate,units,sales\n"
    for region, units in SHOPS:
        text += "".join(f"{region},{'ab'[n % 2]},0.{n},{n},{2 * n}\n" for n in units)
        text += f"{label.format(region)},0.5,{sum(units)},{2 * sum(units)}\n"
    data = load((text + closing).encode())
    assert data.y.tolist() == [2 * n for _, units in SHOPS for n in units]
    assert data.row_numbers.tolist() == [1, 2, 3, 5, 6, 8, 10, 11, 12]
    assert data.features[0].levels == ("East", "North", "South", "West")
    assert load((text + closing).encode(), drop_rows=[5]).y.tolist() == [6, 10, 18, 22, 14, 4, 12, 26]


def test_totals_of_several_groups_go_too():
    rows = ["a,1", "a,2", "Subtotal,3", "b,4", "b,6", "Subtotal,10", "Total,13", "a,7", "b,2", "Subtotal,9", "b,5"]
    assert read_table("\n".join(["g,y", *rows]).encode()).column("y").values.tolist() == [1, 2, 4, 6, 7, 2, 5]


@pytest.mark.parametrize("level", ["Total", "Total knee", "All"])
def test_a_level_that_only_sounds_like_a_subtotal_stays(level):
    rng = random.Random(0)
    rows = [f"{rng.choice([level, 'Partial', 'None'])},{rng.randint(0, 3)},{rng.randint(1, 4)}" for _ in range(300)]
    assert read_table("\n".join(["kind,x,y", *rows, "None,1,1"]).encode()).rows == 301
