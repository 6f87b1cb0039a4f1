from engine.data.loading import read_rows, write_table


def write_predictions(source, options, features, evaluate, out):
    rows = read_rows(source, options, features)
    predictions = [[evaluate(X)] for X in rows]
    write_table(out, rows.header, rows.written(), ["prediction"], predictions)
    return rows.notes
