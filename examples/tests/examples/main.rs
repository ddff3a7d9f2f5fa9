//! The examples find their faults, and the manual's samples work.

mod manual;
mod programs;
mod samples;
