import FoundationEssentials
import HubCore
import Services

/// What the page's forms for automations and scenes ask of the hub.
struct FormRoutes {
    /// The folder, beside the configuration, in which an automation's blueprint lies.
    static let blueprintFolder = "blueprints/automation"
    /// The key of the blueprints that the page has added, and the folder below `blueprintFolder` that they seem to lie in.
    static let addedBlueprints = (key: "blueprints", folder: "page")

    private static let mostBlueprints = 200

    unowned let engine: Engine

    private var hub: Context { engine.hub }

    var all: [WebRoute] {
        [
            WebRoute("GET", "/api/forms", for: .master) { _ in WebResponse(forms) },
            WebRoute(slow: "GET", "/api/blueprints", for: .master) { _, finish in listBlueprints(then: finish) },
            WebRoute("POST", "/api/snapshot", for: .master) { WebResponse(try snapshot($0.json())) },
            WebRoute(slow: "POST", "/api/rehearsal", for: .master) { request, finish in
                guard let draft = try request.json()["text"].string else {
                    throw UsageError("Send the automation as text.")
                }
                LastWeek(draft: draft, hub: hub) { finish(WebResponse($0)) }.begin()
            },
        ]
    }

    private var forms: Reply {
        let offered = hub.commands.names.compactMap(hub.commands.offered).map { action -> JSON in
            [
                "name": .string(action.name), "summary": .string(action.summary),
                "fields": .array((action.fields ?? []).compactMap { $0.control(for: nil) }),
            ]
        }
        return .ok([
            "triggers": .array(Form.triggers.compactMap(\.json)),
            "conditions": .array(Form.conditions.compactMap(\.json)),
            "steps": .array(Form.steps.compactMap(\.json)), "actions": .array(offered),
        ])
    }

    /// The settings of a scene that brings the entities back to how they are now.
    private func snapshot(_ body: JSON) throws -> Reply {
        guard let ids = body["entities"].array?.compactMap(\.string) else {
            throw UsageError("Send a list of entities.")
        }
        var settings: [String: JSON] = [:]
        var leftOut: [JSON] = []
        for id in ids {
            let entity = EntityID(id).flatMap { hub.entities[$0] }
            if let entity, entity.snapshot.isKnown, !entity.reachesDoor(), !entity.holdsSecret {
                let members = SceneSetting.snapshot(of: entity).object ?? [:]
                settings[id] = entity.state == "off" ? ["state": "off"] : .object(members.filter { $0.value != .null })
            } else {
                let reason =
                    entity?.snapshot.isKnown == true ? "a snapshot holds no door and no code" : "its state is not known"
                leftOut.append("\(entity?.label ?? id) is left out: \(reason).")
            }
        }
        return .ok(["entities": .object(settings), "left_out": .array(leftOut)])
    }

    private func listBlueprints(then finish: @escaping (WebResponse) -> Void) {
        let (key, addedFolder) = Self.addedBlueprints
        let added = hub.edits.names(under: key).map { (name: $0, text: hub.edits.text(of: $0, under: key) ?? "") }
        let folder = "\(hub.edits.configurationFolder)/\(Self.blueprintFolder)"
        hub.longWork.compute(
            {
                let paths = ((try? FileManager.default.subpathsOfDirectory(atPath: folder)) ?? []).sorted().filter {
                    $0.hasSuffix(".yaml") || $0.hasSuffix(".yml")
                }
                let written = paths.prefix(Self.mostBlueprints).map { path in
                    let text = (try? String(contentsOfFile: "\(folder)/\(path)", encoding: .utf8)) ?? ""
                    return Self.describe(text, at: path, name: nil)
                }
                let own = added.map { Self.describe($0.text, at: "\(addedFolder)/\($0.name).yaml", name: $0.name) }
                return WebResponse(.ok(["blueprints": .array(own + written)]))
            }, then: finish)
    }

    /// The blueprint's head goes as text, which keeps its inputs in their order.
    private static func describe(_ text: String, at path: String, name: String?) -> JSON {
        let head = (try? YAMLNode(edited: text, leniently: true))?["blueprint"]?.value
        return [
            "path": .string(path), "name": JSON(name), "revision": JSON(name.map { _ in Edit.revision(of: text) }),
            "json": JSON(head?["domain"]?.value.text == "automation" ? head?.withoutSecrets.orderedJSON : nil),
        ]
    }
}
