import HubCore
import Services

/// The API, as docs/web.md describes it: the page's own routes, and those that other plugins provide.
final class Routes {
    private struct Key: Hashable {
        let method: String?
        let path: String
    }

    private typealias Answer = (WebRequest, Exchange) throws -> Void

    private let hub: Context
    private let logins: Logins
    private let feed: Feed
    private let usesTLS: Bool
    private let hasKeypad: Bool
    private var table: [Key: (access: WebRoute.Access, answer: Answer)] = [:]

    init(_ config: Config, usesTLS: Bool, hub: Context) {
        (self.hub, self.usesTLS) = (hub, usesTLS)
        hasKeypad = config.value("keypad", .flag, default: true)
        logins = Logins(config, hub: hub)
        feed = Feed(hub: hub)
        addSlowRoutes()
        hub.onceAllDeclared { [self] in
            for route in sessionRoutes + houseRoutes + hub.services.all(WebRoute.self) where !add(route) {
                config.fault(
                    nil, "the route \(route.path) is provided twice", fix: "Have each plugin use a path of its own")
            }
            for standIn in hub.services.extensions(WebRoute.self) { _ = add(standIn) }
        }
    }

    /// False if its method and path are taken.
    private func add(_ route: WebRoute) -> Bool {
        let key = Key(method: route.method, path: route.path)
        guard table[key] == nil else { return false }
        table[key] = (route.access, { [unowned self] in respond(try route.answer($0), on: $1) })
        return true
    }

    private func route(for request: WebRequest) -> (access: WebRoute.Access, answer: Answer)? {
        let levels = request.path.topicLevels
        let paths = (0...2).map { (levels.dropLast($0) + repeatElement("*", count: $0)).joined(separator: "/") }
        let keys = paths.flatMap { [Key(method: request.method, path: $0), Key(method: nil, path: $0)] }
        return keys.compactMap { table[$0] }.first
    }

    func takesAnySite(_ request: WebRequest) -> Bool { route(for: request)?.access == .anySite }

    func answer(_ request: WebRequest, on exchange: Exchange) throws {
        let route = route(for: request)
        var request = request
        // A stranger does not even learn which routes there are.
        request.sender = try sender(of: request, needing: route?.access ?? .household)
        guard let route else { throw Reply.refused("not_found", "There is no such route.") }
        try route.answer(request, exchange)
    }

    /// Nothing is answered before its changes are on disk.
    func respond(_ response: WebResponse, on exchange: Exchange) { hub.afterCommit { exchange.respond(response) } }

    private func sender(of request: WebRequest, needing access: WebRoute.Access) throws(Reply) -> String {
        switch access {
        case .guest where !hasKeypad: throw .refused("not_found", "There is no such keypad.")
        case .anyone, .anySite, .guest: return ""
        case .person: return try logins.person(of: request)
        case .household, .master:
            let role = try logins.role(of: request)
            guard access == .household || role == .master else {
                throw .refused("not_master", "Only the master PIN may do this.")
            }
            return role.rawValue
        }
    }

    private var sessionRoutes: [WebRoute] {
        [
            WebRoute("POST", "/api/login", for: .anyone) { [unowned self] request in
                settingCookie(
                    try logins.logIn(with: request.json()["secret"].string ?? ""), for: Logins.lifetime, request)
            },
            WebRoute("POST", "/api/logout", for: .household) { [unowned self] request in
                logins.logOut(request)
                feed.dismissStrangers()
                return settingCookie("", for: 0, request)
            },
        ]
    }

    private var houseRoutes: [WebRoute] {
        [
            WebRoute("GET", "/metrics", for: .household) { [hub] _ in
                WebResponse(type: "text/plain; version=0.0.4", metrics(of: hub).utf8)
            },
            WebRoute("GET", "/api/state", for: .household) { [feed] in WebResponse(.ok(feed.state(for: $0.sender))) },
            WebRoute("GET", "/api/journal", for: .household) { [hub] in
                WebResponse(hub.journal.page(matching: $0.query))
            },
            WebRoute("POST", "/api/entities/*", for: .household) { [hub] request in
                guard let entity = EntityID(request.lastLevel).flatMap({ hub.entities[$0] }) else {
                    throw Reply.refused("no_such_entity", "The hub has no such entity.")
                }
                let command = try request.order(at: hub.now)["command"]
                return WebResponse(hub.commands.perform(written: command, on: entity, from: request.origin))
            },
            WebRoute("POST", "/api/services/*/*", for: .household) { [hub] request in
                guard let data = try request.order(at: hub.now).object else {
                    throw Reply.refused("malformed", "Send an object, with entity_id and the action's data.")
                }
                let action = request.path.topicLevels.suffix(2).joined(separator: ".")
                return WebResponse(hub.commands.call(action, data: data, from: request.origin))
            },
        ]
    }

    /// Those whose answer takes more than one event of the hub.
    private func addSlowRoutes() {
        table[Key(method: "GET", path: "/api/events")] = (
            .household,
            { [feed, logins] request, exchange in
                try feed.open(exchange, role: request.sender) { (try? logins.role(of: request)) != nil }
            }
        )
        table[Key(method: "GET", path: "/api/journal.csv")] = (
            .household,
            { [unowned self] in
                export($0.query.merging(["csv": ""]) { $1 }, lines: [Journal.csvHeading], on: $1)
            }
        )
    }

    /// A page at a time, with the hub's other work in between.
    private func export(_ query: [String: String], lines: [String], on exchange: Exchange) {
        let page = hub.journal.page(matching: query)
        guard page.error == nil else { return respond(WebResponse(page), on: exchange) }
        let lines = lines + (page.details["entries"]?.array ?? []).map(Journal.csv)
        guard page.details["complete"] == true else {
            let rest = query.merging(["after": page.details["next"]?.string ?? ""]) { $1 }
            return hub.timer().start(after: .milliseconds(1)) { self.export(rest, lines: lines, on: exchange) }
        }
        var response = WebResponse(type: "text/csv; charset=utf-8", (lines.joined(separator: "\r\n") + "\r\n").utf8)
        response.headers["Content-Disposition"] = "attachment; filename=journal.csv"
        respond(response, on: exchange)
    }

    private func settingCookie(_ token: String, for seconds: Int, _ request: WebRequest) -> WebResponse {
        let isSecure = usesTLS || request.headers["origin"]?.hasPrefix("https:") == true
        var response = WebResponse(.ok)
        response.headers["Set-Cookie"] =
            "\(Logins.cookie)=\(token); Path=/; Max-Age=\(seconds); HttpOnly; SameSite=Strict\(isSecure ? "; Secure" : "")"
        return response
    }
}

extension WebRequest {
    fileprivate var origin: Origin { .local(by: sender, via: "web", reason: "the \(sender) asked on the web page") }
}
