//! Flink's Kryo: generated Java values, any graph, any bytes and descriptors.
#![cfg_attr(not(test), no_main)]

truecopy_fuzz::target!(kryo);
