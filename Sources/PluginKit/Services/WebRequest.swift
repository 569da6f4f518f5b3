import FoundationEssentials
import HubCore

/// A request to a ``WebRoute``. All of it is a stranger's text.
public struct WebRequest: Sendable {
    public let method: String
    public let path: String
    /// The headers, by their names in lower case.
    public let headers: [String: String]
    public let query: [String: String]
    public let cookies: [String: String]
    /// The client's IP address. Behind a trusted proxy it is the address that the proxy reports.
    public let clientAddress: String
    /// Whether the client used HTTPS, to the hub or to a trusted proxy.
    public let usesTLS: Bool
    public var body: [UInt8] = []
    /// Who the server has found the request to come from: the name of a person, a login or a token, or `household` or
    /// `master`. It is empty on a route for anyone.
    public var sender = ""
    /// What the sender's login may do.
    public var rights = Rights()

    public init(
        method: String, path: String, headers: [String: String] = [:], query: [String: String] = [:],
        cookies: [String: String] = [:], clientAddress: String = "127.0.0.1", usesTLS: Bool = false
    ) {
        self.method = method
        self.path = path
        self.headers = headers
        self.query = query
        self.cookies = cookies
        self.clientAddress = clientAddress
        self.usesTLS = usesTLS
    }

    /// The last level of the request's path.
    public var lastLevel: String { path.topicLevels.last ?? "" }

    /// Whether the request comes from this machine or a private network. Behind a proxy nobody can tell, so it is
    /// false.
    public var isLocal: Bool {
        let scope = SocketAddress(NetworkAddress(host: clientAddress, port: 0))?.scope
        return (scope == .loopback || scope == .local)
            && !["x-forwarded-for", "forwarded", "x-real-ip"].contains { headers[$0] != nil }
    }

    /// What the header `Authorization` gives for a scheme, such as `bearer`.
    public func credentials(_ scheme: String) -> String? {
        let words = headers["authorization"]?.split(separator: " ", maxSplits: 1) ?? []
        return words.count == 2 && words[0].lowercased() == scheme ? String(words[1]) : nil
    }

    /// Returns the body as JSON. Requiring that content type keeps other sites out, since a browser sends JSON across
    /// sites only with permission.
    public func json() throws(Reply) -> JSON {
        guard headers["content-type"]?.hasPrefix("application/json") == true, let json = try? JSON(parsing: body) else {
            throw .refused("malformed", "Send JSON, with the Content-Type application/json.")
        }
        return json
    }

    /// The body of a command. A sender that has given up cannot call it back, so `not_after` says until when it is wanted.
    public func order(at now: Moment) throws(Reply) -> JSON {
        let body = try json()
        guard
            body["not_after"] == .null
                || body["not_after"].string.flatMap(Date.init(rfc3339:)) ?? .distantPast >= now.date
        else { throw .refused("took_too_long", "The command came too late to be still wanted.") }
        return body.without("not_after")
    }

    /// The members of an object as the options of a command of the command line, for a route that does the same.
    ///
    /// Any member but `names` is refused, since a misspelt limit must not be dropped.
    public func arguments(_ operands: [String] = [], options names: [String] = [], in body: JSON = [:]) throws(Reply)
        -> Arguments
    {
        guard names.reduce(body, { $0.without($1) }) == [:], !names.contains(where: { body[$0] == [] }) else {
            throw .refused("malformed", "This takes only \(names.joined(separator: ", ")), and no empty list.")
        }
        let options = names.filter { body[$0] != .null }.map { name in
            ("--\(name)", (body[name].array ?? [body[name]]).map { $0.string ?? $0.text })
        }
        return Arguments(operands: operands, options: Dictionary(options) { $1 }, by: sender, via: "web")
    }
}

extension WebRequest {
    /// Returns the entity that the request's path ends in. To a login that may not see the entity, it does not exist.
    public func entity(in hub: Context) throws(Reply) -> Entity {
        guard let entity = EntityID(lastLevel).flatMap({ hub.entities[$0] }), rights.maySee(entity) else {
            throw .refused("no_such_entity", "The hub has no such entity.")
        }
        return entity
    }
}
