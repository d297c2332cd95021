//! Sequences of calls on one codec, some of which fail.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(reuse);
