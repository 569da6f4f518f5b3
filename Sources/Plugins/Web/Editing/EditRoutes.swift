import HubCore
import Services

/// The routes on which the master reads, checks and saves what the page can make.
struct EditRoutes {
    private let hub: Context
    private let log: EditLog

    init(hub: Context) {
        self.hub = hub
        log = EditLog(hub: hub)
    }

    var all: [WebRoute] {
        [
            WebRoute(slow: "GET", "/api/sources", for: .household) { request, finish in
                listSources(naming: request.query["naming"], then: finish)
            },
            WebRoute("GET", "/api/sources/*", for: .master, answer: showSource),
            WebRoute("GET", "/api/made/*", for: .master, answer: listFiles),
            WebRoute("POST", "/api/drafts/*", for: .master) { request in
                guard let text = try request.json()["text"].string else { throw UsageError("Send the draft as text.") }
                return WebResponse(.ok(try forms(of: YAMLNode(edited: text), as: kind(request.lastLevel))))
            },
            WebRoute(slow: "POST", "/api/checks", for: .master) { request, finish in
                hub.edits.check(try edits(in: request)) { finish(WebResponse($0)) }
            },
            WebRoute(slow: "POST", "/api/edits", for: .master) { request, finish in
                log.save(try edits(in: request), by: request.sender) { finish(WebResponse($0)) }
            },
            WebRoute("GET", "/api/edits", for: .master) { _ in WebResponse(log.list) },
            WebRoute(slow: "DELETE", "/api/edits/*", for: .master) { request, finish in
                try log.undo(request.lastLevel, by: request.sender) { finish(WebResponse($0)) }
            },
        ]
    }

    /// With `ids`, which have commas between them, it lists only the sections that name one of those.
    private func listSources(naming ids: String?, then finish: @escaping (WebResponse) -> Void) {
        var rows: [JSON] = []
        let wanted = ids.map { Set($0.split(separator: ",")) }
        hub.longWork.forEach(of: hub.edits.sources, about: "the automations' sentences") { source in
            if let wanted {
                let words = source.node.orderedJSON.split { !$0.isLetter && !$0.isNumber && !"._".contains($0) }
                guard words.contains(where: wanted.contains) else { return }
            }
            rows.append([
                "entity": "\(source.entity.id)", "key": .string(source.kind.key), "name": JSON(source.name),
                "sentence": source.kind.describe(source.node, hub)["sentence"] ?? .null,
            ])
        } then: {
            hub.longWork.compute({ [rows] in WebResponse(.ok(["sources": .array(rows)])) }, then: finish)
        }
    }

    /// One of the hub's own files goes as it is, with its comments. A person's section goes without its secrets.
    private func showSource(_ request: WebRequest) throws -> WebResponse {
        let entity = try request.entity(in: hub)
        guard let source = hub.edits.sources.first(where: { $0.entity === entity }) else {
            throw Reply.refused("not_found", "The page cannot edit that.")
        }
        let file = source.name.flatMap { hub.edits.text(of: $0, under: source.kind.key) }
        var details = forms(
            of: try file.map { text throws(Reply) in try YAMLNode(edited: text) } ?? source.node, as: source.kind)
        if let file { details["text"] = .string(file) }
        details["key"] = .string(source.kind.key)
        details["name"] = JSON(file == nil ? nil : source.name)
        details["revision"] = JSON(file.map(Edit.revision))
        details["location"] = .string(source.location)
        return WebResponse(.ok(details))
    }

    private func listFiles(_ request: WebRequest) throws -> WebResponse {
        let kind = try kind(request.lastLevel)
        let rows = hub.edits.names(under: kind.key).map { name -> JSON in
            ["name": .string(name), "revision": JSON(hub.edits.text(of: name, under: kind.key).map(Edit.revision))]
        }
        return WebResponse(.ok(["files": .array(rows)]))
    }

    /// A section as YAML, as JSON for a form, and in words.
    private func forms(of node: YAMLNode, as kind: Editable) -> [String: JSON] {
        ["text": .string(node.tidyText), "json": .string(node.orderedJSON), "words": .object(kind.describe(node, hub))]
    }

    private func kind(_ key: String) throws(Reply) -> Editable {
        guard let kind = hub.edits.kinds.first(where: { $0.key == key }) else {
            throw .refused("not_found", "The page cannot edit that.")
        }
        return kind
    }

    /// A form sends `json`, which is stored as tidy YAML. Null for `text` removes a file.
    private func edits(in request: WebRequest) throws -> [Edit] {
        let usage = UsageError("Send edits, each with key, name, revision, and text or json.")
        guard let items = try request.json()["edits"].array else { throw usage }
        return try items.map { item in
            guard let key = item["key"].string, let name = item["name"].string,
                item["json"].string != nil || item["text"].string != nil || item.object?["text"] == .null
            else { throw usage }
            let text = try item["json"].string.map { json throws(Reply) in try YAMLNode(edited: json).tidyText }
            return Edit(key: key, name: name, text: text ?? item["text"].string, replaces: item["revision"].string)
        }
    }
}
