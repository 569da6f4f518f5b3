import FoundationEssentials
import HubCore
import Signals

/// The API, as docs/web.md describes it.
final class Routes {
    /// The response is made after the commit, when other plugins have answered.
    typealias Respond = (@escaping () -> Response) -> Void

    private static let notFound = Reply.refused("not_found", "There is no such route.")

    private let hub: Context
    private let logins: Logins
    private let feed: Feed
    private let usesTLS: Bool
    private let keypadDoors: [String]

    init(_ config: Config, usesTLS: Bool, hub: Context) {
        (self.hub, self.usesTLS) = (hub, usesTLS)
        keypadDoors = config.value("keypad", .flag, default: true) ? config.names(under: "garage") : []
        logins = Logins(config, hub: hub)
        feed = Feed(hub: hub)
    }

    func answer(_ exchange: Exchange, _ request: Request, respond: @escaping Respond) throws {
        let levels = Array(request.path.topicLevels.dropFirst())
        if levels.count == 3, levels.starts(with: ["api", "webhook"]) {
            callWebhook(levels[2], request)
            return respond { Response() }
        }
        switch (request.method, request.path) {
        case ("POST", "/api/login"):
            let token = try logins.logIn(with: request.json()["secret"].string ?? "")
            respond { self.settingCookie(token, for: Logins.lifetime, request) }
        case ("POST", "/api/keypad"):
            let (door, noKeypad) = (
                try order(in: request)["door"].string, Reply.refused("not_found", "There is no such keypad.")
            )
            guard door.map(keypadDoors.contains) ?? !keypadDoors.isEmpty else { throw noKeypad }
            forward(request, about: door.map { "keypad/\($0)" } ?? "keypad", respond) { Response($0 ?? noKeypad) }
        case ("POST", "/api/owntracks"):
            forward(request, about: "owntracks/\(try logins.person(of: request))", respond) {
                $0?.message.map { Response(type: "application/json", $0.utf8) } ?? Response(Self.notFound)
            }
        case ("POST", "/api/v1/checkin"), ("POST", "/api/v1/checkout"):
            forward(request, about: "\(levels[2])/\(try logins.person(of: request))", respond) {
                $0 == nil
                    ? Response(status: 422, json: ["errors": ["This person is not on the board."]])
                    : Response(status: 204)
            }
        default: try answer(exchange, request, as: logins.role(of: request), respond: respond)
        }
    }

    private func answer(_ exchange: Exchange, _ request: Request, as role: Logins.Role, respond: @escaping Respond)
        throws
    {
        let levels = Array(request.path.topicLevels.dropFirst())
        let name = levels.count == 3 ? levels[2] : ""
        if levels.count >= 2, ["pins", "phones"].contains(levels[1]), role != .master {
            throw Reply.refused("not_master", "Only the master PIN may do this.")
        }
        func control(_ command: String, _ operands: [String] = [], options: [String: [String]] = [:]) -> Reply {
            hub.control(Arguments(command, operands: operands, options: options, user: "master", via: "web"))
        }
        var reply = Reply.ok
        switch (request.method, levels.prefix(2).joined(separator: "/"), levels.count) {
        case ("GET", "metrics", 1):
            return respond { [hub] in Response(type: "text/plain; version=0.0.4", metrics(of: hub).utf8) }
        case ("GET", "api/state", 2): reply.details = feed.state(for: role)
        case ("GET", "api/events", 2):
            return try feed.open(exchange, role: role) { (try? self.logins.role(of: request)) != nil }
        case ("GET", "api/journal", 2): reply = hub.control(try Self.journalQuery(request.query))
        case ("GET", "api/journal.csv", 2):
            return export(try Self.journalQuery(request.query.merging(["csv": ""]) { $1 }), respond: respond)
        case ("POST", "api/entities", 3):
            guard let entity = EntityID(name).flatMap(hub.entity) else {
                throw Reply.refused("no_such_entity", "The hub has no such entity.")
            }
            let command = try order(in: request)["command"]
            let origin = Origin.local(by: role.rawValue, via: "web", reason: "the \(role) asked on the web page")
            reply = entity.obey(command.string ?? command.text, from: origin)
        case ("POST", "api/logout", 2):
            logins.logOut(request)
            feed.dismissStrangers()
            return respond { self.settingCookie("", for: 0, request) }
        case ("GET", "api/pins", 2):
            reply = control("pin list")
            reply.details["pins"] = reply.details["pins"]?.array.map { .array($0.map { $0.without("pin") }) }
        case ("POST", "api/pins", 2):
            let body = try request.json()
            reply = try control(
                "pin add", [body["name"].string ?? ""],
                options: Self.options(["door", "from", "until", "window", "uses"], in: body.without("name")))
        case ("DELETE", "api/pins", 3): reply = control("pin remove", [name])
        case ("POST", "api/phones", 3):
            reply = try control("phone", [name], options: Self.options(["url", "renew"], in: request.json()))
        default: throw Self.notFound
        }
        respond { Response(reply) }
    }

    /// A sender that has given up cannot call back what is on its way, so it can say until when it wants it.
    private func order(in request: Request) throws(Reply) -> JSON {
        let body = try request.json()
        guard
            body["not_after"] == .null
                || body["not_after"].string.flatMap(Date.init(rfc3339:)) ?? .distantPast >= hub.now.date
        else {
            throw .refused("took_too_long", "The command came too late to be still wanted.")
        }
        return body
    }

    private func forward(
        _ request: Request, about subject: String, _ respond: Respond, _ response: @escaping (Reply?) -> Response
    ) {
        let call = WebCall(body: request.body)
        hub.emit(call, about: subject)
        respond { response(call.reply) }
    }

    /// It answers alike whether or not an automation has the id, so that ids cannot be searched for.
    private func callWebhook(_ id: String, _ request: Request) {
        let body = String(decoding: request.body, as: UTF8.self)
        let fields = URLComponents(string: "?" + body.replacing("+", with: "%20"))?.queryItems ?? []
        let address = request.clientAddress.trimmingPrefix("::ffff:")
        let privateStarts = ["127.", "10.", "192.168.", "169.254.", "fd", "fe80:"] + (16...31).map { "172.\($0)." }
        // Behind a proxy the client's address is the proxy's, and says nothing.
        let isProxied = ["x-forwarded-for", "forwarded", "x-real-ip"].contains { request.headers[$0] != nil }
        let call = Webhook(
            id: id, method: request.method,
            isLocal: !isProxied && (address == "::1" || privateStarts.contains(where: address.hasPrefix)),
            body: body, query: .object(request.query.mapValues(JSON.string)),
            form: .object(Dictionary(fields.map { ($0.name, .string($0.value ?? "")) }) { $1 }))
        hub.emit(call, about: Webhook.subject(of: id))
    }

    /// A page at a time, with the hub's other work in between.
    private func export(_ query: Arguments, lines: [String] = [JournalLine.csvHeading], respond: @escaping Respond) {
        let page = hub.control(query)
        guard page.error == nil else { return respond { Response(page) } }
        let lines = lines + (page.details["entries"]?.array ?? []).map { JournalLine(entry: $0).csv }
        guard page.details["complete"] == true else {
            return hub.timer().start(after: .milliseconds(1)) {
                self.export(query.continuing(after: page.json), lines: lines, respond: respond)
            }
        }
        var response = Response(type: "text/csv; charset=utf-8", (lines.joined(separator: "\r\n") + "\r\n").utf8)
        response.headers["Content-Disposition"] = "attachment; filename=journal.csv"
        respond { response }
    }

    private func settingCookie(_ token: String, for seconds: Int, _ request: Request) -> Response {
        let isSecure = usesTLS || request.headers["origin"]?.hasPrefix("https:") == true
        var response = Response(.ok)
        response.headers["Set-Cookie"] =
            "\(Logins.cookie)=\(token); Path=/; Max-Age=\(seconds); HttpOnly; SameSite=Strict\(isSecure ? "; Secure" : "")"
        return response
    }

    private static func journalQuery(_ query: [String: String]) throws -> Arguments {
        var options = try options(
            ["since", "until", "last", "type", "door", "by", "csv", "after"], in: .object(query.mapValues(JSON.string)))
        options["after"] = query["after"].map { [$0] }
        return Arguments("log", options: options, via: "web")
    }

    /// Members of an object as options of the command line.
    /// A misspelt limit must not make a PIN without limits, so any other member is refused.
    private static func options(_ names: [String], in body: JSON) throws(Reply) -> [String: [String]] {
        guard names.reduce(body, { $0.without($1) }) == [:], !names.contains(where: { body[$0] == [] }) else {
            throw .refused("malformed", "This takes only \(names.joined(separator: ", ")), and no empty list.")
        }
        let given = names.filter { $0 == "renew" ? body[$0] == true : body[$0] != .null }
        return Dictionary(
            given.map { name in ("--\(name)", (body[name].array ?? [body[name]]).map { $0.string ?? $0.text }) }
        ) { $1 }
    }
}
