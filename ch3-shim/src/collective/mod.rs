mod algorithm;
mod schedule;
mod team;
