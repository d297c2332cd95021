//! Threads that work through duplicates of one codec, under the input's schedule.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(concurrent_duplicate);
