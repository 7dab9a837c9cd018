//! `wq console`: the same views in a browser.

use std::io;
use std::net::Ipv4Addr;

use futures::FutureExt;
use tokio::net::TcpListener;

use super::connection::Connection;
use super::error::Error;
use super::output;
use crate::base::{secret, text};
use crate::console::{Console, Guard, Link};

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 0)]
    port: u16,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub async fn run(connection: Connection, args: Args) -> Result<(), Error> {
    let (connection, context) = connection.pinned();
    let first = connection.inquiry().await?;
    let link = Link::new(first, move || {
        let connection = connection.clone();
        async move { connection.inquiry().await.map_err(|error| text::causes(&error)) }.boxed_local()
    });
    let listener =
        TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).await.map_err(|error| Error::Listen(args.port, error))?;
    let token = secret::new().ok_or_else(|| io::Error::other("the system gives no random numbers"))?;
    let guard = Guard::new(listener.local_addr()?.port(), token);
    output::print_lines(&[guard.address()])?;
    output::tell("Whoever has that address acts with your rights. Ctrl-C stops the console.")?;
    if !args.no_open && open::that_detached(guard.address()).is_err() {
        output::tell("note: no browser could be opened, so paste the address into one.")?;
    }
    Ok(Console::new(guard, link, context).serve(listener).await?)
}
