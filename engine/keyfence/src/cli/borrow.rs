//! `keyfence run`, `request` and `fill`: the ways in which an agent borrows a record's authority.

use std::ffi::OsString;
use std::io::{self, Read};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use vault::{Operation, TextFile};

use crate::broker::request::{Body, Call};
use crate::broker::run::Wanted;
use crate::broker::{self, Broker, alias};

#[derive(clap::Args)]
pub struct Run {
    /// A value for the program's environment. An alias alone gives all its fields, under their own names
    #[arg(long = "secret", value_name = "[NAME=]ALIAS[:FIELD]", required = true)]
    secrets: Vec<String>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// With no {{FIELD}} anywhere, a token goes as a bearer token, and a login and password as basic auth.
#[derive(clap::Args)]
pub struct Request {
    /// The record to use
    #[arg(long, value_name = "ALIAS[:FIELD]")]
    secret: String,
    url: String,
    /// [default: GET, or POST with a body]
    #[arg(long, short = 'X')]
    method: Option<String>,
    /// A header, in which {{FIELD}} or {{secret}} stands for a value
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// The body, in which {{FIELD}} stands for a value. @FILE and @- send a file or the standard input as it is
    #[arg(long, short, alias = "body", value_name = "BODY")]
    data: Option<String>,
    /// Use basic auth: the login and the secret, or the secret alone as the user
    #[arg(long)]
    basic: bool,
    /// Print the reply's status and headers too
    #[arg(long, short)]
    include: bool,
    /// Give up after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u32,
}

#[derive(clap::Args)]
pub struct Fill {
    /// The record to use
    #[arg(long, value_name = "ALIAS")]
    secret: String,
    /// The port or the loopback URL that Chromium's --remote-debugging-port listens on
    #[arg(long, aliases = ["port", "cdp"], value_name = "PORT|URL", default_value = "9222")]
    browser: String,
    /// Submit the form too, so that the values do not stay in the page
    #[arg(long)]
    submit: bool,
}

pub fn run(args: &Run) -> Result<u8> {
    let wanted: Vec<_> = args.secrets.iter().map(|text| Wanted::parse(text)).collect();
    let aliases: Vec<_> = wanted.iter().map(|wanted| wanted.alias).collect();
    let (program, arguments) = args.command.split_first().context("no program was named")?;
    Broker::serve(Operation::Run, &aliases, |broker| broker::run::run(broker, &wanted, program, arguments))
}

pub fn request(args: &Request) -> Result<u8> {
    let (alias, field) = alias::and_field(&args.secret);
    let call = Call {
        url: &args.url,
        method: args.method.as_deref(),
        headers: &args.headers,
        body: args.data.as_deref().map(body).transpose()?,
        field,
        is_basic: args.basic,
        shows_headers: args.include,
        patience: Duration::from_secs(args.timeout.into()),
    };
    Broker::serve(Operation::Request, &[alias], |broker| broker::request::request(broker, &call))
}

fn body(data: &str) -> Result<Body<'_>> {
    let input: Box<dyn Read> = match data.strip_prefix('@') {
        None => return Ok(Body::Template(data)),
        Some("-") => Box::new(io::stdin()),
        Some(file) => Box::new(std::fs::File::open(file).with_context(|| file.to_owned())?),
    };
    let mut bytes = Vec::new();
    input.take(TextFile::LIMIT + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= TextFile::LIMIT, "a body has at most {} MiB", TextFile::LIMIT >> 20);
    Ok(Body::Bytes(bytes))
}

pub fn fill(args: &Fill) -> Result<u8> {
    Broker::serve(Operation::Fill, &[&args.secret], |broker| broker::fill::fill(broker, &args.browser, args.submit))
}
