from engine.data.loading import read_rows, write_table


def write_predictions(source, options, features, evaluate, out):
    table, X, notes = read_rows(source, options, features)
    write_table(out, table, {"prediction": evaluate(X)})
    return notes
