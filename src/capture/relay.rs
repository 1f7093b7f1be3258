//! Checking a camera's certificate, which ffmpeg does not do for `rtsps`. ffmpeg connects to loopback
//! in the clear, and the relay carries those bytes on over TLS. It adds no password, so it gives
//! another local user nothing that the network does not.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio_rustls::TlsConnector;

/// ffmpeg holds one or two at a time.
const MAX_CONNECTIONS: usize = 8;

/// Dropping it ends its thread, and every connection.
pub struct Relay {
    pub address: SocketAddr,
    fault: Arc<Mutex<Option<String>>>,
    _stopper: oneshot::Sender<()>,
}

impl Relay {
    pub fn start((host, port): (String, u16), tls: ClientConfig) -> Result<Self> {
        let name = ServerName::try_from(host).context("its host is no name or address")?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let (address, (_stopper, stop)) = (listener.local_addr()?, oneshot::channel());
        let fault = Arc::default();
        let camera = Camera { name, port, tls: Arc::new(tls).into(), fault: Arc::clone(&fault) };
        std::thread::spawn(move || {
            runtime.block_on(async {
                tokio::select! { _ = stop => {}, () = accept(listener, camera) => {} }
            });
            runtime.shutdown_background();
        });
        Ok(Self { address, fault, _stopper })
    }

    /// Why the last connection to the camera could not be made, if it could not.
    pub fn fault(&self) -> Option<String> {
        self.fault.lock().clone()
    }
}

#[derive(Clone)]
struct Camera {
    name: ServerName<'static>,
    port: u16,
    tls: TlsConnector,
    fault: Arc<Mutex<Option<String>>>,
}

async fn accept(listener: TcpListener, camera: Camera) {
    let mut connections = JoinSet::new();
    while let Ok((ffmpeg, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        if connections.len() < MAX_CONNECTIONS {
            connections.spawn(carry(ffmpeg, camera.clone()));
        }
    }
}

async fn carry(mut ffmpeg: TcpStream, Camera { name, port, tls, fault }: Camera) {
    let connect = async {
        let plain = TcpStream::connect((&*name.to_str(), port)).await?;
        let advice = "TLS failed (to trust a camera's own certificate, name it in capture.ca_file)";
        tls.connect(name.clone(), plain).await.context(advice)
    };
    let connected = connect.await;
    *fault.lock() = connected.as_ref().err().map(|error| format!("{error:#}"));
    if let Ok(mut camera) = connected {
        // ffmpeg reports a connection that breaks.
        tokio::io::copy_bidirectional(&mut ffmpeg, &mut camera).await.ok();
    }
}
