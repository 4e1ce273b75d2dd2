"""Documents in and out: folders, text, records and tables, each keeping its identity.

`sources` lists the files, `reading` cuts them into the `pieces` that workers annotate, and
`writing` puts the results together again in one of the `formats`.
"""
