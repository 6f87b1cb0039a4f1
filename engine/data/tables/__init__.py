"""Users' tables: from the bytes of a file to typed columns, and from those to features.

`reading` joins the steps: `files`, `workbooks` and `records` open a format; `dialect`, `header` and `parsing` cut text
into `cells`; `columns` infers their types with `numbers` and `dates`. Then `roles` chooses among the columns, and
`features` encodes them. `streaming` and `matching` read new rows in a model's terms. Import `engine.data.loading`
instead: it leaves pandas unloaded until a file is opened.
"""
