//! Generated serde types, through every built-in format.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(serde_formats);
