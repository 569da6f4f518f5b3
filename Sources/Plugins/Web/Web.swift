import FoundationEssentials
import HubCore
import Services
import WebServer

/// The household's web page, the API behind it, and the routes for phones.
public final class Web: Plugin {
    public static let key = "web"
    public static let help = Help(
        "The web page, its API, and the routes for phones.",
        keys: Listener.help.merging([
            "listen": "`0.0.0.0:8484` lets the network in.",
            "url": "How phones reach the page, such as `https://hub.example`.",
            "hosts": "Further names that the page goes by.",
            "password": "The household's login, of 8 characters or more.",
            "master_password": "The master's login, in place of the master PIN.",
            "keypad": "Whether guests' PINs work on the page.",
        ]) { $1 })
    public static let layout = Layout.single
    public static var commands: [Subcommand] { Accounts.commands }

    private static let types = [
        "html": "text/html; charset=utf-8", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml",
        "png": "image/png", "webmanifest": "application/manifest+json", "yaml": "text/plain; charset=utf-8",
    ]

    private let hub: Context
    private let hosts: [String]
    private let router: Router

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        let listener = Listener(config, port: 8484)
        let url = config.optional("url", Self.url)
        hosts =
            ["localhost", OS.hostName, "\(OS.hostName).local"] + config.list("hosts", .line).map { $0.lowercased() }
            + [url.flatMap(Self.host)].compactMap(\.self)
        let logins = Logins(config, hub: hub)
        let feed = Feed(logins: logins, preferences: Preferences(hub: hub), hub: hub)
        HouseRoutes(hub: hub, feed: feed).all.forEach(hub.services.provide)
        EditRoutes(hub: hub).all.forEach(hub.services.provide)
        for part in hub.services.extensions(PagePart.self) { part.make(hub) }
        router = Router(config, logins: logins, feed: feed, hub: hub)

        hub.services.provide(WebAddress(url: url ?? listener.url))
        listener.serve("the web page", at: url, hub: hub, answer: serve)
    }

    private func serve(_ exchange: Exchange) {
        let request = exchange.request
        do {
            try checkWhoSent(request)
            if let file = Self.file(for: request) { return exchange.respond(file) }
            try router.answer(request, on: exchange)
        } catch {
            router.respond(WebResponse(Reply(thrown: error)), on: exchange)
        }
    }

    /// Keeps out other sites' pages, also those that have pointed their own name at this machine.
    private func checkWhoSent(_ request: WebRequest) throws(Reply) {
        let place = request.headers["host"] ?? ""
        guard let address = NetworkAddress.parse("http://\(place.lowercased())", defaultPort: 80),
            hosts.contains(address.host) || SocketAddress(address) != nil
        else { throw .refused("wrong_host", "The hub does not go by this name. Add it to web.hosts.") }
        // A proxy that does not report its scheme may still have TLS, so an https origin always fits.
        let ownOrigins = ["https://\(place)"] + (request.usesTLS ? [] : ["http://\(place)"])
        guard let origin = request.headers["origin"], !ownOrigins.contains(origin), !router.takesAnySite(request) else {
            return
        }
        throw .refused("not_allowed", "The request comes from another site's page.")
    }

    /// The page's own files hold nothing of the house, so they need no login.
    private static func file(for request: WebRequest) -> WebResponse? {
        let name = ["/": "index.html", "/keypad": "keypad.html"][request.path] ?? String(request.path.dropFirst())
        guard ["GET", "HEAD"].contains(request.method),
            let content = assetsInBase64[name].flatMap({ Data(base64Encoded: "\($0)") })
        else { return nil }
        return WebResponse(type: types[String(name.drop { $0 != "." }.dropFirst())], content)
    }

    private static func host(of url: String) -> String? {
        NetworkAddress.parse(url.lowercased(), defaultPort: 443)?.host
    }

    private static var url: Format<String> {
        Format(example: "https://hub.example", placeholder: "") { text throws(BadValue) in
            guard text.hasPrefix("https://") || text.hasPrefix("http://"), host(of: text) != nil else {
                throw BadValue("is not an address", fix: "Write it like https://hub.example, with no path")
            }
            return text
        }
    }
}
