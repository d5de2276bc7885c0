//! `keyfence bitwarden`: Bitwarden as a second home for records.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use vault::log::{self, Event, Line};
use vault::{Kind, Origin, Places, Record};

use super::keyboard::{End, Keyboard};
use super::person::require_terminal;
use super::secret::Editor;
use crate::broker::bitwarden::{self, Client, session};
use crate::broker::{alias, fields};
use crate::fence::Fence;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Start a session, whose key is kept in the OS keyring
    Unlock {
        /// Keep the master password in the OS keyring, and from now on unlock by Touch ID, Windows Hello or polkit
        #[arg(long)]
        presence: bool,
    },
    /// End the session. Linked records cannot be used until the next
    Lock,
    /// Say whether linked records can be used
    Status,
    /// Keep a record's values in an item: an existing one, whose values it takes, or else a new one
    Link {
        /// SERVICE/ACCOUNT. With --item, it may be new
        alias: String,
        /// The item's id
        #[arg(long, value_name = "ID")]
        item: Option<String>,
    },
    /// Keep a record's values in the vault alone. The item stays
    Unlink {
        /// SERVICE/ACCOUNT
        alias: String,
    },
    /// Fetch changes from the server, so that new values are masked before their first use
    Sync,
}

pub fn run(args: &Args) -> Result<u8> {
    let places = Places::from_environment()?;
    let note = |rule| _ = log::append(&places, &Line::new(Event::Changed, rule, Vec::new()));
    match args {
        Args::Unlock { presence } => {
            unlock(&places, *presence)?;
            note("bitwarden-unlock");
            println!("Bitwarden is unlocked, until `keyfence bitwarden lock`.");
        }
        Args::Lock => {
            session::lock(&places)?;
            note("bitwarden-lock");
            println!("Bitwarden is locked. The values of linked records stay masked.");
        }
        Args::Status => println!("{}", session::status(&places)?),
        Args::Link { alias, item } => link(alias, item.as_deref())?,
        Args::Unlink { alias } => {
            let unlink = |record: &mut Record| record.bitwarden.take().context("it is linked to no item");
            Editor::open("bitwarden unlink")?.change_one(alias, unlink)?;
            println!("{alias} is kept in the vault alone. Its item was left in Bitwarden.");
        }
        Args::Sync => return sync(),
    }
    Ok(0)
}

fn unlock(places: &Places, remembers: bool) -> Result<()> {
    match if remembers { Ok(false) } else { session::unlock_by_presence(places) } {
        Ok(true) => return Ok(()),
        Ok(false) => {}
        // The password may have changed, and the person can still type it.
        Err(error) if io::stdin().is_terminal() && error.downcast_ref::<vault::Error>().is_none() => {
            eprintln!("keyfence: {error:#}");
        }
        Err(error) => return Err(error),
    }
    require_terminal("bitwarden unlock")?;
    let client = Client::find()?;
    client.require_login()?;
    let password = Keyboard::take()?.ask("Bitwarden's master password (hidden)", End::Enter)?;
    session::unlock(places, &client, &password, remembers)
}

fn link(alias: &str, id: Option<&str>) -> Result<()> {
    let editor = Editor::open("bitwarden link")?;
    let client = session::open(&editor.fence.places)?;
    let Some(id) = id else { return create_item(&editor, &client, &editor.record(alias)?) };
    let item = client.get(id)?;
    let keys = editor.change(&[alias], |records| {
        if alias::place_in(records, alias).is_err() {
            alias::require_free(records, alias)?;
            let mut record = Record::new(alias, Kind::Brokered, Origin::Terminal);
            record.fields =
                item.keys().iter().filter_map(|key| Some(fields::new_field(key, item.value(key)?))).collect();
            ensure!(!record.fields.is_empty(), "the item has no login, password, SSH key or hidden field");
            fields::name_fields(&mut record, records, &editor.fence);
            records.push(record);
        }
        let place = alias::place_in(records, alias)?;
        let record = &mut records[place];
        bitwarden::take_values(record, &item)?;
        (record.bitwarden, record.transient) = (Some(id.into()), false);
        Ok(record.fields.iter().map(|field| field.key.clone()).collect::<Vec<_>>())
    })?;
    println!("Linked {alias} ({}). `keyfence secret policy {alias}` says what may use it.", keys.join(", "));
    Ok(())
}

pub fn create_item(editor: &Editor, client: &Client, record: &Record) -> Result<()> {
    let alias = &record.alias;
    ensure!(record.bitwarden.is_none(), "{alias} is linked already");
    let id = bitwarden::store_values(client, record).with_context(|| format!("{alias} is in the vault alone"))?;
    editor.change_one(alias, |record| {
        (record.bitwarden, record.transient) = (Some(id.clone()), false);
        Ok(())
    })?;
    println!("{alias} is also kept in the new Bitwarden item {id}.");
    Ok(())
}

/// One item that cannot be read does not hold up the others.
fn sync() -> Result<u8> {
    let mut fence = Fence::for_command()?;
    session::open(&fence.places)?.sync()?;
    let (records, mut code) = (fence.store().unlock()?.all()?, 0);
    for mut record in records.into_iter().filter(|record| record.bitwarden.is_some()) {
        match bitwarden::bring_up_to_date(&mut fence, &mut record) {
            Ok(()) => println!("{} is up to date.", record.alias),
            Err(error) => code = super::report(&error.context(record.alias), 1),
        }
    }
    Ok(code)
}
