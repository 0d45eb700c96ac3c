"""The ``rocfront`` command: it parses arguments, calls the library, and prints.

Start with `main`, which dispatches to the commands, words every error and warning with flags, and
sets the exit code. Each command is one module, and imports the library only when it runs, so that
``--help`` is instant.

The commands share `options` (flags and their types), `output_path` (the check of ``-o``) and
`terminal` (printing and progress). `results` renders what `fit` and `evaluate` find, and
`compiling` shortens the first `fit` on a machine.
"""
