"""Users' tables: from the bytes of a file to typed columns, and from those to rows for a model.

`reading` joins the first half, and `selecting` the second. Import `engine.data.loading` rather than either: it leaves
pandas and the other readers unloaded until a file is opened.
"""
