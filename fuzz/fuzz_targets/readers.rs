//! Whole files, as `inspect`, `diff` and `convert` read, show and compare them.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(readers);
