//! Messages at and just past a limit.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(limits);
