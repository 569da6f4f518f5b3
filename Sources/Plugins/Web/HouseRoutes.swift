import HubCore
import QRCodes
import Services

/// The routes that show and command entities, and read the journal, each within the rights of the login.
struct HouseRoutes {
    let hub: Context
    let feed: Feed

    var all: [WebRoute] {
        [
            WebRoute(slow: "GET", "/metrics", for: .anyLogin) { request, finish in
                Metrics(hub: hub).write(for: request.rights) {
                    finish(WebResponse(type: "text/plain; version=0.0.4; charset=utf-8", $0))
                }
            },
            WebRoute(slow: "GET", "/api/state", for: .anyLogin) { request, finish in
                feed.state(for: request, with: ["ok": true]) { finish(WebResponse(type: "application/json", $0)) }
            },
            WebRoute("GET", "/api/entities/*", for: .anyLogin, answer: describe),
            WebRoute("POST", "/api/entities/*", for: .anyLogin) { request in
                let entity = try request.entity(in: hub)
                let command = try request.order(at: hub.now)["command"]
                return WebResponse(
                    hub.commands.perform(written: command, on: entity, from: request.origin, isAttended: true))
            },
            WebRoute(slow: "GET", "/api/pictures/*", for: .anyLogin) { request, finish in
                Pictures.shared(in: hub).take(try request.entity(in: hub).id.description) { result in
                    switch result {
                    case .success(let picture): finish(WebResponse(type: "image/\(picture.format)", picture.bytes))
                    case .failure(let failure):
                        finish(WebResponse(.refused("not_found", "There is no picture: \(failure).")))
                    }
                }
            },
            WebRoute("POST", "/api/qr", for: .master) { request in
                guard let code = try request.json()["text"].string.flatMap(QRCode.init) else {
                    throw UsageError("Send a text that fits a QR code.")
                }
                return WebResponse(.ok(["qr": code.json]))
            },
            WebRoute("POST", "/api/services/*/*", for: .anyLogin, answer: call),
            WebRoute(slow: "GET", "/api/journal", for: .anyLogin) { request, finish in
                hub.journal.page(matching: request.query, about: subjects(for: request.rights)) {
                    finish(WebResponse($0))
                }
            },
            WebRoute(slow: "GET", "/api/journal.csv", for: .anyLogin) { request, finish in
                export(request.query.merging(["csv": ""]) { $1 }, about: subjects(for: request.rights), finish: finish)
            },
        ]
    }

    private func describe(_ request: WebRequest) throws -> WebResponse {
        let entity = try request.entity(in: hub)
        let actions = entity.actions.map { action -> JSON in
            [
                "name": .string(action.name), "summary": .string(action.summary),
                "lets_in": .bool(action.letsIn && entity.isEntrance),
                "fields": .array((action.fields ?? []).compactMap { $0.control(for: entity) }),
            ]
        }
        return WebResponse(
            .ok([
                "entity": entity.json, "controls": .array(request.rights.mayCommand(entity) ? actions : []),
                "event_types": .array(entity.id.domain == .event ? entity.eventTypes.map(JSON.string) : []),
            ]))
    }

    private func call(_ request: WebRequest) throws -> WebResponse {
        guard let data = try request.order(at: hub.now).object else {
            throw Reply.refused("malformed", "Send an object, with entity_id and the action's data.")
        }
        let action = request.path.topicLevels.suffix(2).joined(separator: ".")
        return WebResponse(hub.commands.call(action, data: data, from: request.origin, isAttended: true))
    }

    /// The entities whose entries the login may read, or nil for all entries.
    private func subjects(for rights: Rights) -> [EntityID]? {
        rights.hasWholeHouse ? nil : hub.entities.all.filter(rights.maySee).map(\.id)
    }

    /// Exports the journal a page at a time, with the hub's other work in between.
    private func export(_ query: [String: String], about subjects: [EntityID]?, finish: @escaping (WebResponse) -> Void)
    {
        var lines = [Journal.csvHeading]
        func add(_ page: Reply) {
            guard page.error == nil else { return finish(WebResponse(page)) }
            lines += (page.details["entries"]?.array ?? []).map(Journal.csv)
            guard page.details["complete"] != true else {
                return hub.longWork.compute({ [lines] in WebResponse(csv: lines, named: "journal") }, then: finish)
            }
            let rest = query.merging(["after": page.details["next"]?.string ?? ""]) { $1 }
            hub.timer().start(after: .milliseconds(1)) { hub.journal.page(matching: rest, about: subjects, then: add) }
        }
        hub.journal.page(matching: query, about: subjects, then: add)
    }
}

extension Rights {
    func maySee(entry: JSON, in hub: Context) -> Bool {
        hasWholeHouse || maySee(entry["entity"].string.flatMap(EntityID.init).flatMap { hub.entities[$0] })
    }
}

extension WebRequest {
    fileprivate var origin: Origin {
        .local(
            by: sender, via: "web",
            reason: "\(["household", "master"].contains(sender) ? "the " : "")\(sender) asked on the web page")
    }
}
