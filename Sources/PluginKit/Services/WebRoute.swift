import HubCore

/// A route of the web API. The web plugin serves those that plugins provide in their `init`.
///
///     hub.services.provide(WebRoute("GET", "/api/pumps/*", for: .household) { request in
///         WebResponse(.ok(["name": .string(request.lastLevel), "running": .bool(pump.isOn)]))
///     })
///
/// The answer goes out once the route's changes are on disk. A ``Reply`` that the route throws is sent as the refusal.
/// A route among a plugin's `extensions` answers while no plugin provides its method and path.
public struct WebRoute: Extension {
    /// Who may use a route. The server checks that before it calls the route.
    public enum Access: Sendable {
        case anyone
        /// Anyone, even the script of another site's page. The path itself must hold a secret.
        case anySite
        /// Anyone, unless `web.keypad` is off. The route checks a PIN itself.
        case guest
        /// Someone with a ``PersonalLogin``.
        case person
        /// Any login, even a limited one. The route must keep to the request's ``WebRequest/rights``.
        case anyLogin
        /// A login that is not limited to some rooms or doors. One that may only look gets only `GET`.
        case household
        /// The master PIN, or a master's login.
        case master
    }

    /// The HTTP method, or nil for any method.
    public let method: String?
    /// The route's path. Its last one or two levels may be a star, which stands for any level.
    public let path: String
    public let access: Access
    /// Handles a request. Unless it throws, it calls its second argument with the answer, now or later.
    public let start: (WebRequest, @escaping (WebResponse) -> Void) throws -> Void

    public init(
        _ method: String?, _ path: String, for access: Access, answer: @escaping (WebRequest) throws -> WebResponse
    ) {
        self.init(slow: method, path, for: access) { request, finish in finish(try answer(request)) }
    }

    /// Makes a route that works off the loop, and calls `finish` with its answer.
    public init(
        slow method: String?, _ path: String, for access: Access,
        start: @escaping (WebRequest, _ finish: @escaping (WebResponse) -> Void) throws -> Void
    ) {
        self.method = method
        self.path = path
        self.access = access
        self.start = start
    }
}

/// The web server is on. The web plugin provides this.
public struct WebAddress {
    /// The address at which phones reach the server, such as `https://hub.example`.
    public let url: String

    public init(url: String) { self.url = url }
}
