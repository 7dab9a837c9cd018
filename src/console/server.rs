//! HTTP: from a request to its page, and back.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE, SET_COOKIE};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use tokio::net::TcpListener;

use super::address::{Address, Fields, PROBLEM};
use super::configure::Configure;
use super::errand::on_own_thread;
use super::guard::{self, Guard};
use super::html::Frame;
use super::link::Link;
use super::pages;
use super::reply::{Reply, Trouble};
use super::session::Session;
use crate::view::Topic;

const ASSETS: [(&str, &str, &str); 3] = [
    ("/console.css", "text/css; charset=utf-8", include_str!("assets/console.css")),
    ("/console.js", "text/javascript; charset=utf-8", include_str!("assets/console.js")),
    ("/icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

const DOWNLOADS: [&str; 2] = ["/usage.csv", "/configure/addon.yaml"];

pub struct Console {
    guard: Guard,
    link: Link,
    /// The kubeconfig's.
    context: Option<String>,
    configure: Configure,
}

impl Console {
    pub fn new(guard: Guard, link: Link, context: Option<String>) -> Self {
        Self { guard, link, context, configure: Configure::default() }
    }

    pub async fn serve(self, listener: TcpListener) -> std::io::Result<()> {
        let console = Arc::new(self);
        let router = ASSETS
            .into_iter()
            .fold(Router::new(), |router, (path, kind, text)| router.route(path, get(([(CONTENT_TYPE, kind)], text))));
        let router =
            router.fallback(get(handle).post(handle)).layer(middleware::from_fn_with_state(console.clone(), admit));
        axum::serve(listener, router.with_state(console)).await
    }

    /// `form` is that of a POST.
    async fn respond(&self, address: &Address, form: Option<&Fields>) -> Response {
        // What is typed is kept even while the cluster is away.
        let (reply, reads_addon) = match form {
            Some(form) if address.path == "/configure/draft" => (Ok(self.configure.edit(form)), false),
            _ => match self.link.open().await {
                Ok((session, reads_addon)) => (self.route(&session, address, form).await, reads_addon),
                Err(trouble) => (Err(trouble), address.path.starts_with("/configure")),
            },
        };
        let frame = Frame { address, context: self.context.as_deref(), reads_addon };
        match reply {
            Ok(Reply::Page(page)) => Html(frame.around(&page)).into_response(),
            Ok(Reply::GoTo(next)) => Redirect::to(&next.to_string()).into_response(),
            Ok(Reply::Download { name, text }) => {
                ([(CONTENT_DISPOSITION, format!("attachment; filename={name}"))], text).into_response()
            }
            Ok(Reply::Saved(problem)) => problem.into_response(),
            Err(trouble) if form.is_some() => {
                Redirect::to(&address.with(PROBLEM, pages::trouble_words(&trouble).0).to_string()).into_response()
            }
            Err(trouble) => {
                let status = match trouble {
                    Trouble::NoSuchPage => StatusCode::NOT_FOUND,
                    _ if DOWNLOADS.contains(&address.path.as_str()) => StatusCode::SERVICE_UNAVAILABLE,
                    // It is a state of the cluster, and the page that tells of it is as it should be.
                    _ => StatusCode::OK,
                };
                (status, Html(frame.around(&pages::trouble(&trouble)))).into_response()
            }
        }
    }

    async fn route(&self, session: &Session, address: &Address, form: Option<&Fields>) -> Result<Reply, Trouble> {
        match (&address.path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>()[..], form) {
            ([], None) => pages::overview(session, address).await,
            (["queues", name], None) => pages::queue(session, address, Topic::ClusterQueue((*name).to_owned())).await,
            (["cohorts", name], None) => pages::queue(session, address, Topic::Cohort((*name).to_owned())).await,
            (["work"], None) => pages::work_list(session, address).await,
            (["work", namespace, kind, name], _) => {
                let piece = pages::Piece::named(session, namespace, kind, name)?;
                match form {
                    None => piece.page(session, address).await,
                    Some(form) => Ok(piece.hold(address, form).await),
                }
            }
            (["usage"], None) => pages::usage(session, address).await,
            (["usage.csv"], None) => pages::usage_csv(session, address).await,
            (["configure"], None) => self.configure.page(session, address, None).await,
            (["configure", "addon.yaml"], None) => self.configure.download(session).await,
            (["configure", "review"], Some(form)) => self.configure.deploy(session, address, form).await,
            (["configure", step], None) => self.configure.page(session, address, Some(step)).await,
            _ => Err(Trouble::NoSuchPage),
        }
    }
}

fn address_of(uri: &Uri) -> Address {
    Address { path: uri.path().to_owned(), query: Fields::parse(uri.query().unwrap_or_default().as_bytes()) }
}

async fn admit(State(console): State<Arc<Console>>, request: Request, next: Next) -> Response {
    let token = address_of(request.uri()).query.get("token");
    let response = match console.guard.check(request.headers(), token.as_deref().unwrap_or_default()) {
        Ok(()) => (token.map(|_| [(SET_COOKIE, console.guard.cookie())]), next.run(request).await).into_response(),
        Err(denial) => (StatusCode::FORBIDDEN, denial).into_response(),
    };
    (guard::HEADERS, response).into_response()
}

async fn handle(State(console): State<Arc<Console>>, method: Method, uri: Uri, body: Bytes) -> Response {
    let address = address_of(&uri);
    let form = (method == Method::POST).then(|| Fields::parse(&body));
    let responding = on_own_thread(async move || console.respond(&address, form.as_ref()).await);
    responding.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}
