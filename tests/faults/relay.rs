//! A way to a server that can be cut at a chosen request.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;

pub(crate) struct Relay {
    pub(crate) port: u16,
    requests_left: Arc<AtomicI64>,
}

impl Relay {
    pub(crate) fn to(server_port: u16) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let requests_left = Arc::new(AtomicI64::new(i64::MAX));
        let left = Arc::clone(&requests_left);
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
                let left = Arc::clone(&left);
                thread::spawn(move || carry(&client, &server, &left));
            }
        });
        Self { port, requests_left }
    }

    /// Runs `work`, whose `nth` request reaches the server but gets no reply. It gives `None` if
    /// there were fewer.
    pub(crate) fn cutting<T>(&self, nth: i64, work: impl FnOnce() -> T) -> Option<T> {
        self.requests_left.store(nth, SeqCst);
        let result = work();
        (self.requests_left.swap(i64::MAX, SeqCst) <= 0).then_some(result)
    }
}

fn carry(mut client: &TcpStream, mut server: &TcpStream, requests_left: &AtomicI64) {
    for end in [client, server] {
        end.set_nodelay(true).unwrap();
    }
    thread::scope(|scope| {
        scope.spawn(move || io::copy(&mut server, &mut client));
        let mut request = vec![0; 1 << 20];
        while let Ok(length @ 1..) = client.read(&mut request) {
            if requests_left.fetch_sub(1, SeqCst) == 1 {
                let _ = client.shutdown(Shutdown::Both);
            }
            let _ = server.write_all(&request[..length]);
        }
        let _ = server.shutdown(Shutdown::Write);
    });
}
