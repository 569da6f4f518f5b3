import FoundationEssentials
import HubCore
import Services
import Templates

/// Home Assistant's REST API.
final class Routes {
    private typealias Finish = (WebResponse) -> Void

    private let house: House
    private let sessions: Sessions
    /// The changes that each service call under way has brought about, by its context's id.
    private var changes: [Int: [Entity]] = [:]

    private var hub: Context { house.hub }

    init(house: House, sessions: Sessions) {
        self.house = house
        self.sessions = sessions
        hub.entities.observe { [self] entity, change in
            if !changes.isEmpty { changes[change.new.provenance.id]?.append(entity) }
        }
    }

    static func response(for refusal: Reply) -> WebResponse {
        let statuses = [
            "login_required": 401, "outside_hours": 401, "not_allowed": 403, "not_found": 404, "too_large": 413,
            "failed": 500, "busy": 503,
        ]
        return WebResponse(status: statuses[refusal.error ?? ""] ?? 400, json: ["message": JSON(refusal.message)])
    }

    func answer(_ request: WebRequest, then finish: @escaping (WebResponse) -> Void) throws {
        if request.path.hasPrefix("/api/webhook/") { return try passOnWebhook(request, finish) }
        guard let token = request.credentials("bearer") else {
            throw Reply.refused(
                "login_required", "Send a token, as `Authorization: Bearer TOKEN`. `hubd token add` makes one.")
        }
        let caller = try house.caller(with: token)
        do { try answer(request, for: caller, finish) } catch let refusal as Reply where refusal.error == "not_allowed"
        {
            // AppDaemon shows only the status.
            hub.complain("The Home Assistant API has refused \(caller.name): \(refusal.message ?? "")")
            throw refusal
        }
    }

    /// Devices that were set up for Home Assistant send their webhooks to this port. Another site's page may not.
    private func passOnWebhook(_ request: WebRequest, _ finish: @escaping Finish) throws {
        guard request.headers["origin"] == nil,
            let route = hub.services.all(WebRoute.self).first(where: { $0.path == "/api/webhook/*" })
        else { throw Reply.refused("not_allowed", "The request comes from another site's page.") }
        try route.start(request, finish)
    }

    private func answer(_ request: WebRequest, for caller: Caller, _ finish: @escaping Finish) throws {
        let levels = request.path.split(separator: "/").map(String.init)
        let rest = Array(levels.dropFirst(2))
        let route = levels.first == "api" ? "\(request.method) \(levels.dropFirst().first ?? "")" : ""
        func send(_ json: JSON) { finish(WebResponse(json: json)) }
        try house.acting(for: caller) { context in
            switch (route, rest.count) {
            case ("GET ", 0): send(["message": "API running."])
            case ("GET core", 1) where rest[0] == "state":
                send([
                    "state": "RUNNING", "recorder_state": ["migration_in_progress": false, "migration_is_live": false],
                ])
            case ("GET config", 0): send(house.configuration(for: caller.rights))
            case ("GET components", 0): send(house.components)
            case ("GET states", 0): house.states.list(for: caller.rights) { finish(Self.response($0)) }
            case ("GET states", 1): finish(Self.response(house.states[try entity(rest[0], for: caller)].bytes))
            case ("POST states", 1): finish(try setState(of: rest[0], request, for: caller))
            case ("DELETE states", 1):
                try house.ownEntities.remove(rest[0], for: caller)
                send(["message": "Entity removed."])
            case ("GET events", 0):
                let counts = sessions.listenerCounts(for: caller).sorted(by: \.key)
                send(.array(counts.map { ["event": .string($0), "listener_count": JSON($1)] }))
            case ("POST events", 1):
                try house.events.fire(rest[0], data: body(of: request), for: caller)
                send(["message": "Event \(rest[0]) fired."])
            case ("GET services", 0):
                send(
                    .array(
                        house.services(for: caller.rights).sorted(by: \.key).map {
                            ["domain": .string($0), "services": $1]
                        }))
            case ("POST services", 2):
                try call(rest.joined(separator: ".").lowercased(), request, for: caller, in: context, finish)
            case ("POST template", 0): finish(try render(request, for: caller))
            case ("GET history", 1...2) where rest[0] == "period":
                try history(from: rest.dropFirst().first, request, for: caller, finish)
            case ("GET logbook", 0...1): try logbook(from: rest.first, request, for: caller, finish)
            default:
                let shown = "\(request.method) /\(levels.prefix(4).joined(separator: "/"))"
                throw house.lacking(shown, for: caller, error: "not_found", message: "The hub has no such route.")
            }
        }
    }

    private static func response(_ json: [UInt8], status: Int = 200) -> WebResponse {
        WebResponse(status: status, type: "application/json", json)
    }

    private func entity(_ name: String, for caller: Caller) throws(Reply) -> Entity {
        guard let entity = EntityID(name.lowercased()).flatMap({ hub.entities[$0] }), caller.rights.maySee(entity)
        else {
            throw .refused("not_found", "Entity not found.")
        }
        return entity
    }

    /// No cookie logs in here, so another site's form is no danger, and a body needs no content type.
    private func body(of request: WebRequest) throws(Reply) -> [String: JSON] {
        let json = request.body.isEmpty ? .null : try? JSON(parsing: request.body)
        guard let members = json == .null ? [:] : json?.object else {
            throw .refused("malformed", "Data should be a valid JSON object.")
        }
        return members
    }

    private func setState(of name: String, _ request: WebRequest, for caller: Caller) throws(Reply) -> WebResponse {
        let (entity, isNew) = try house.ownEntities.set(
            name, to: .object(body(of: request)), written: request.body, for: caller)
        var response = Self.response(house.states[entity].bytes, status: isNew ? 201 : 200)
        response.headers["Location"] = "/api/states/\(entity.id)"
        return response
    }

    private func call(
        _ action: String, _ request: WebRequest, for caller: Caller, in context: Provenance, _ finish: @escaping Finish
    ) throws(Reply) {
        let data = try body(of: request)
        changes[context.id] = []
        house.call(action, data: data, for: caller) { [self] reply in
            var seen: Set<EntityID> = []
            let changed = (changes.removeValue(forKey: context.id) ?? []).filter {
                $0.isPresent && caller.rights.maySee($0) && seen.insert($0.id).inserted
            }
            guard reply.error == nil else { return finish(Self.response(for: reply)) }
            let wantsResponse = request.query["return_response"] != nil
            let start =
                wantsResponse ? #"{"service_response":\#(JSON.object(reply.details).text),"changed_states":["# : "["
            hub.join(changed, between: start, wantsResponse ? "]}" : "]", { [self] in house.states[$0].bytes }) {
                finish(Self.response($0))
            }
        }
    }

    private func render(_ request: WebRequest, for caller: Caller) throws -> WebResponse {
        try caller.requireWholeHouse()
        let body = JSON.object(try body(of: request))
        let source = try body.text("template")
        let variables = try body.members("variables").mapValues(Value.init)
        do {
            let text = try house.states.render(Template(source), with: variables).0.get()
            return WebResponse(type: "text/plain; charset=utf-8", text.utf8)
        } catch {
            throw Reply.refused("malformed", "Error rendering template: \((error as? Reply)?.message ?? "\(error)")")
        }
    }

    private func past(since: Date, until: Date, for caller: Caller, _ finish: @escaping Finish) -> Past {
        Past(since: since, until: until, rights: caller.rights, house: house) {
            switch $0 {
            case .success(let bytes): finish(Self.response(bytes))
            case .failure(let refusal): finish(Self.response(for: refusal))
            }
        }
    }

    private func history(from start: String?, _ request: WebRequest, for caller: Caller, _ finish: @escaping Finish)
        throws(Reply)
    {
        let query = request.query
        let since = try Date(given: start, as: "datetime") ?? hub.now.date - 86400
        let until = try Date(given: query["end_time"], as: "end_time") ?? since + 86400
        let ids = JSON(query["filter_entity_id"]).words
        guard !ids.isEmpty else { throw .refused("malformed", "filter_entity_id is missing") }
        let isMinimal = query["minimal_response"] != nil
        let hasAttributes = query["no_attributes"] == nil
        try past(since: since, until: until, for: caller, finish).history(
            of: ids, withStart: query["skip_initial_state"] == nil
        ) { courses in
            let lists = courses.map { course in
                course.changes.enumerated().map { index, change -> JSON in
                    let stamp = change.time.stamp
                    guard index == 0 || !isMinimal else {
                        return ["state": .string(change.state), "last_changed": stamp]
                    }
                    return [
                        "entity_id": .string(course.id), "state": .string(change.state),
                        "attributes": hasAttributes ? course.attributes : [:], "last_changed": stamp,
                        "last_updated": stamp,
                    ]
                }
            }
            return .array(lists.map(JSON.array))
        }
    }

    private func logbook(from start: String?, _ request: WebRequest, for caller: Caller, _ finish: @escaping Finish)
        throws(Reply)
    {
        let today = LocalTime.text(hub.now.date, format: "%F 00:00:00")
        let day = try Date(given: start ?? today, as: "datetime") ?? hub.now.date
        let end = try Date(given: request.query["end_time"], as: "end_time")
        guard let days = Int(request.query["period"] ?? "1"), (1...3660).contains(days) else {
            throw .refused("malformed", "Invalid period")
        }
        try past(
            since: end == nil ? day - Double(days - 1) * 86400 : day, until: end ?? day + 86400, for: caller, finish
        )
        .logbook(of: JSON(request.query["entity"]).words)
    }
}
