//! What keeps work out of Kueue's line on purpose. It is one pure decision, which the operator only carries out.

pub mod gate;
