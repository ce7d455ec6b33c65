//! The JNI library that Java loads, and the threads that queries run on.

mod admission;
mod bridge;
