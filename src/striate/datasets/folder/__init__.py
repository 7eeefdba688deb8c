"""`kind: folder`: a lab's images, and its files of responses.

From the outside in: `reader` has the subjects, `recordings` puts a subject's files together, and
`files` reads one of them, with `axes` and `masks` for an array and `spikes` for an NWB file.
"""
