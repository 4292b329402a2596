//! Starts a provider's program, asks it for its schemas over gRPC, and ends it with its children.
//!
//! It gets an empty home, none of the user's variables, and proxies that refuse. What it prints may hold values,
//! so none of that is kept.

use std::io::{self, BufRead, BufReader, Read};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{env, thread};

use bytes::Bytes;
use reqwest::blocking::Client;

use crate::io::process::Running;
use crate::io::temporary::TemporaryFolder;
use crate::io::{system, timeouts};
use crate::value::limits::{PROVIDER_OUTPUT_BYTES, SCHEMA_BYTES, too_large};

const CLOSED_PORT: &str = "http://127.0.0.1:9";

const VARIABLES: [(&str, &str); 17] = [
    (
        "TF_PLUGIN_MAGIC_COOKIE",
        "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
    ),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
    // On Windows it listens on a port, and these are Terraform's bounds.
    ("PLUGIN_MIN_PORT", "10000"),
    ("PLUGIN_MAX_PORT", "25000"),
    ("TF_LOG_SDK", "off"),
    ("TF_LOG_SDK_PROTO", "off"),
    ("TF_LOG_SDK_FRAMEWORK", "off"),
    ("TF_LOG_SDK_MUX", "off"),
    ("TF_LOG_SDK_HELPER_SCHEMA", "off"),
    ("HTTP_PROXY", CLOSED_PORT),
    ("HTTPS_PROXY", CLOSED_PORT),
    ("ALL_PROXY", CLOSED_PORT),
    // google 6 asks the metadata server as it starts, past any proxy.
    ("GCE_METADATA_HOST", "127.0.0.1:9"),
    ("AWS_EC2_METADATA_SERVICE_ENDPOINT", CLOSED_PORT),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("ARM_MSI_ENDPOINT", CLOSED_PORT),
    ("CHECKPOINT_DISABLE", "1"),
];

const LONGEST_HANDSHAKE: u64 = 4096;

/// A byte that says whether the message is compressed, and four for its length.
const FRAME_HEADER: usize = 5;

const NO_ANSWER: &str = "its program ended or broke off before it gave its schema";

pub struct Replies {
    pub protocol: u8,
    pub schema: Bytes,
    /// It is empty for a provider from before there were identities.
    pub identities: Bytes,
}

/// The error is a clause that follows "because".
type Answer<T> = Result<T, String>;

pub fn ask(program: &Path) -> Answer<Replies> {
    let not_started =
        |error: io::Error| format!("its program could not be started: {}", error.kind());
    let home = TemporaryFolder::new()
        .map_err(|error| format!("no temporary folder could be made: {error}; check TMPDIR"))?;
    let mut running = Running::start(&mut command(program, &home)).map_err(not_started)?;

    // Neither thread is waited for. Each ends with the program.
    let (sender, receiver) = mpsc::channel();
    let (stdout, stderr) = running
        .child
        .stdout
        .take()
        .zip(running.child.stderr.take())
        .expect("both are piped");
    watch_for_a_flood(stderr, sender.clone());
    thread::spawn(move || sender.send(converse(stdout, sender.clone())));

    let limit = timeouts::provider_schema();
    let answer = receiver.recv_timeout(limit);
    answer.unwrap_or_else(|_| {
        Err(format!(
            "its program gave no schema within {} seconds",
            limit.as_secs()
        ))
    })
}

fn command(program: &Path, home: &TemporaryFolder) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(VARIABLES).current_dir(home.path());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());

    command.envs(["HOME", "USERPROFILE", "TMP", "TEMP"].map(|name| (name, home.path())));
    if home.has_room_for_sockets() {
        command.env("TMPDIR", home.path());
    }
    // No program on Windows can open a socket without it.
    command.envs(env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
    command
}

fn watch_for_a_flood(output: impl Read + Send + 'static, sender: Sender<Answer<Replies>>) {
    thread::spawn(move || {
        let printed = io::copy(&mut output.take(PROVIDER_OUTPUT_BYTES), &mut io::sink());
        if printed.is_ok_and(|bytes| bytes == PROVIDER_OUTPUT_BYTES) {
            let _ = sender.send(Err("its program printed without end".to_owned()));
        }
    });
}

fn converse(stdout: ChildStdout, sender: Sender<Answer<Replies>>) -> Answer<Replies> {
    let mut stdout = BufReader::new(stdout);
    let mut line = String::new();
    let _ = stdout.by_ref().take(LONGEST_HANDSHAKE).read_line(&mut line);
    watch_for_a_flood(stdout, sender);

    // As in `1|5|unix|/tmp/plugin123|grpc|`.
    let (protocol, network, address) = match line.trim_end().split('|').collect::<Vec<_>>()[..] {
        ["1", "5", network, address, "grpc", ..] => (5, network, address),
        ["1", "6", network, address, "grpc", ..] => (6, network, address),
        [""] => return Err(NO_ANSWER.to_owned()),
        _ => {
            return Err(
                "its program speaks neither version 5 nor version 6 of the plugin protocol"
                    .to_owned(),
            );
        }
    };

    let connection = Connection::to(network, address)
        .ok_or("its program listens at an address that is not on this machine")?;
    let service = format!("tfplugin{protocol}.Provider");
    let method = if protocol == 5 {
        "GetSchema"
    } else {
        "GetProviderSchema"
    };

    Ok(Replies {
        protocol,
        schema: connection.call(&service, method)?.ok_or(NO_ANSWER)?,
        identities: connection
            .call(&service, "GetResourceIdentitySchemas")?
            .unwrap_or_default(),
    })
}

struct Connection {
    client: Client,
    authority: String,
}

impl Connection {
    fn to(network: &str, address: &str) -> Option<Self> {
        let builder = Client::builder()
            .no_proxy()
            .http2_prior_knowledge()
            .redirect(reqwest::redirect::Policy::none())
            .tls_certs_only([])
            .timeout(None::<Duration>);

        let (builder, authority) = match network {
            "unix" => (
                system::through_socket_file(builder, Path::new(address))?,
                "localhost".to_owned(),
            ),
            "tcp" => (
                builder,
                address
                    .parse::<SocketAddr>()
                    .ok()
                    .filter(|socket| socket.ip().is_loopback())?
                    .to_string(),
            ),
            _ => return None,
        };
        Some(Self {
            client: builder.build().ok()?,
            authority,
        })
    }

    /// Sends an empty message. None if the reply has no message, as when the method is unknown.
    fn call(&self, service: &str, method: &str) -> Answer<Option<Bytes>> {
        let request = self
            .client
            .post(format!("http://{}/{service}/{method}", self.authority))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(vec![0; FRAME_HEADER]);

        let mut reply = Vec::new();
        let response = request.send().map_err(|_| NO_ANSWER)?;
        response
            .take(SCHEMA_BYTES + 1)
            .read_to_end(&mut reply)
            .map_err(|_| NO_ANSWER)?;
        if reply.len() as u64 > SCHEMA_BYTES {
            return Err(too_large("a schema", SCHEMA_BYTES));
        }

        match reply.split_first_chunk::<FRAME_HEADER>() {
            None => Ok(None),
            Some(([0, length @ ..], message))
                if u32::from_be_bytes(*length) as usize == message.len() =>
            {
                Ok(Some(Bytes::from(reply).slice(FRAME_HEADER..)))
            }
            Some(_) => Err(NO_ANSWER.to_owned()),
        }
    }
}
