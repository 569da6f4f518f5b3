import HubCore
import Services
import WebServer

/// Finds each request's route among those that plugins provide, and lets through only who may use it.
final class Router {
    private struct Key: Hashable {
        let method: String?
        let path: String
    }

    private let hub: Context
    private let logins: Logins
    private let feed: Feed
    private let hasKeypad: Bool
    private var table: [Key: WebRoute] = [:]

    init(_ config: Config, logins: Logins, feed: Feed, hub: Context) {
        self.hub = hub
        self.logins = logins
        self.feed = feed
        hasKeypad = config.value("keypad", .flag, default: true)
        hub.onceAllDeclared { [self] in
            for route in hub.services.all(WebRoute.self) where !add(route) {
                config.fault(
                    nil, "the route \(route.path) is provided twice", fix: "Have each plugin use a path of its own")
            }
            for standIn in hub.services.extensions(WebRoute.self) { _ = add(standIn) }
        }
    }

    func takesAnySite(_ request: WebRequest) -> Bool { route(for: request)?.access == .anySite }

    func answer(_ request: WebRequest, on exchange: Exchange) throws {
        if request.method == "GET", request.path == Feed.path {
            return try feed.open(exchange, for: logins.identified(request))
        }
        guard let route = route(for: request) else {
            // A proxy may open this path to the internet for another method's sake, so no secret is checked here: a
            // stranger could guess at the master PIN, and lock the login.
            if request.credentials("bearer") == nil { _ = try logins.identified(request) }
            throw Reply.refused("not_found", "There is no such route.")
        }
        let request = try admit(request, to: route.access)
        // The route's path stands for the request's, which may hold a secret.
        hub.io?.describeWork(as: "a request for \(route.path)")
        let isLogin = [.anyLogin, .household, .master].contains(route.access)
        let caller = isLogin ? Caller(name: request.sender, rights: request.rights) : nil
        try hub.commands.acting(for: caller) { try route.start(request) { self.respond($0, on: exchange) } }
    }

    /// Nothing is answered before its changes are on disk.
    func respond(_ response: WebResponse, on exchange: Exchange) { hub.afterCommit { exchange.respond(response) } }

    /// Adds a route. Returns false if its method and path are taken.
    private func add(_ route: WebRoute) -> Bool {
        let key = Key(method: route.method, path: route.path)
        guard table[key] == nil, route.path != Feed.path else { return false }
        table[key] = route
        return true
    }

    private func route(for request: WebRequest) -> WebRoute? {
        let levels = request.path.topicLevels
        // A proxy takes `/api/services/../owntracks` for the phones' path, so it must not fit `/api/services/*/*`.
        guard !levels.contains("..") else { return nil }
        let paths = (0...2).map { (levels.dropLast($0) + repeatElement("*", count: $0)).joined(separator: "/") }
        let keys = paths.flatMap { [Key(method: request.method, path: $0), Key(method: nil, path: $0)] }
        return keys.compactMap { table[$0] }.first
    }

    private func admit(_ given: WebRequest, to access: WebRoute.Access) throws(Reply) -> WebRequest {
        var request = given
        switch access {
        case .guest where !hasKeypad: throw .refused("not_found", "There is no such keypad.")
        case .anyone, .anySite, .guest: break
        case .person: request.sender = try logins.person(of: request)
        case .anyLogin, .household, .master: request = try logins.identified(request)
        }
        if access == .master, !request.rights.isMaster { throw .refused("not_master", "Only the master may do this.") }
        if access == .household, !request.rights.hasWholeHouse || request.rights.onlyLooks && request.method != "GET" {
            throw .refused("not_allowed", "This login may not do that.")
        }
        return request
    }
}
