"""`kind: folder`: a lab's images, and its files of responses.

From the outside in:

- `reader` has the subjects, and `entry` the config's keys.
- `recordings` puts a subject's files together. `lists` reads what their trials showed, and `runs`
  pairs the two.
- `files` reads one file, with `axes` and `masks` for an array and `spikes` for an NWB file.
"""
