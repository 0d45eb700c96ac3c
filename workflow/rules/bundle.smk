# The run as an RO-Crate, which `rocfront verify` checks.
