//! A stream job that takes checkpoints, fails and recovers.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(checkpoint);
