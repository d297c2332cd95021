//! One dynamic field of a struct, in other people's formats.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(journal);
