//! Overlapping snapshots, written in the background while their owner edits.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(snapshot);
