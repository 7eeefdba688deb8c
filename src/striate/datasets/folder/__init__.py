"""`kind: folder`: a lab's images, and its files of responses.

From the outside in:

- `reader` has the subjects, and `entry` the config's keys.
- `recordings` puts a subject's files together. `lists` reads what their trials showed, and `runs`
  pairs the two, in the `order` of the trials. `odd_trials` finds those that are no measurements.
- `files` reads one file, with `axes` and `masks` for an array and `spikes` for an NWB file.
"""
