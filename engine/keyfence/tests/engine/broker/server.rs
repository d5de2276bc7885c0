//! A web server on loopback, with or without TLS, that keeps what it is sent.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use rustls::{ServerConfig, ServerConnection, StreamOwned};

pub struct Server {
    pub origin: String,
    /// In PEM. Empty without TLS.
    pub authority: String,
    requests: Arc<Mutex<Vec<String>>>,
}

/// From a whole request to a reply's status and headers, and its body.
pub trait Respond: Fn(&str) -> (String, String) + Send + Sync + 'static {}
impl<F: Fn(&str) -> (String, String) + Send + Sync + 'static> Respond for F {}

impl Server {
    pub fn plain(respond: impl Respond) -> Self {
        Self::start(None, respond)
    }

    #[allow(deprecated, reason = "the engine has one provider of cryptography")]
    pub fn tls(respond: impl Respond) -> Self {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = made.signing_key.serialize_der().try_into().unwrap();
        let config = ServerConfig::builder().with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key);
        Self { authority: made.cert.pem(), ..Self::start(Some(Arc::new(config.unwrap())), respond) }
    }

    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    fn start(tls: Option<Arc<ServerConfig>>, respond: impl Respond) -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let origin = format!("http{}://{}", if tls.is_some() { "s" } else { "" }, listener.local_addr().unwrap());
        let kept = requests.clone();
        let respond = Arc::new(move |request: &str| {
            kept.lock().unwrap().push(request.to_owned());
            respond(request)
        });
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, respond) = (tls.clone(), respond.clone());
                std::thread::spawn(move || match tls {
                    Some(config) => serve(StreamOwned::new(ServerConnection::new(config).unwrap(), socket), &*respond),
                    None => serve(socket, &*respond),
                });
            }
        });
        Self { origin, authority: String::new(), requests }
    }
}

fn serve(stream: impl Read + Write, respond: &impl Respond) -> io::Result<()> {
    let (mut stream, mut request) = (BufReader::new(stream), String::new());
    while !request.ends_with("\r\n\r\n") {
        if stream.read_line(&mut request)? == 0 {
            return Ok(());
        }
    }
    let length = request.to_lowercase().lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.by_ref().take(length.unwrap_or(0)).read_to_string(&mut request)?;
    let (head, body) = respond(&request);
    write!(stream.get_mut(), "HTTP/1.1 {head}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}", body.len())?;
    stream.get_mut().flush()
}

pub fn echo(request: &str) -> (String, String) {
    ("200 OK".into(), request.into())
}
