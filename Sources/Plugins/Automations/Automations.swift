import HubCore
import Services
import Templates

/// Rules in Home Assistant's dialect: when a trigger fires and the conditions hold, take these steps.
public final class Automations: ReplaceablePlugin {
    public static let key = "automations"
    public static let help = Help(
        "A list of rules in Home Assistant's dialect.")
    public static let layout = Layout.list(alsoSpelt: "automation")

    public static var commands: [Subcommand] {
        [
            .remote(
                "trace", operands: ["[NAME]"],
                summary: "Show the last runs of an automation or script, step by step. With no name, list them all.")
        ]
    }

    public static var extensions: [any Extension] {
        let stopping = [Field.flag("stop_actions")]
        let actions = [
            Action("turn_on", "Has it listen for its triggers.", word: "ON"),
            Action("turn_off", "Has it stop listening, and stops its runs.", word: "OFF", fields: stopping),
            .toggle(fields: stopping),
            Action("trigger", "Runs it now.", word: "TRIGGER", fields: [.flag("skip_condition"), .variables]),
        ]
        var editable = Editable(key, noun: "automation")
        editable.describe = Wording.describe
        var blueprints = Editable(FormRoutes.addedBlueprints.key, noun: "blueprint")
        blueprints.sideFolder = "\(FormRoutes.blueprintFolder)/\(FormRoutes.addedBlueprints.folder)"
        return [
            editable, blueprints, Rehearsal(of: key, with: Understudy.self), PagePart { _ = Engine.shared(in: $0) },
            AutomationEngineSource(Engine.shared), WebRoute(nil, Webhooks.path, for: .anyone) { _ in WebResponse() },
            DomainDescriptor(
                .automation, "A rule, which is `on` while it listens.", states: ["on", "off"], actions: actions),
            DomainDescriptor(.sun, "The sun at home, as `sun.sun`.", states: ["above_horizon", "below_horizon"]),
        ]
    }

    public static func instances(in root: Config) -> [Config] {
        var taken: Set<String> = []
        var ids: Set<String> = []
        var namesakes: [String: Int] = [:]
        return root.sections(root.spelling(key, "automation"), shorthand: "alias").enumerated().map { index, written in
            let config = written.expandingBlueprint(of: .automation)
            let wishes = ["alias", "id"].lazy.compactMap { config.node[$0]?.value.text?.abridged(to: 200).slug }
            let slug = wishes.first { !$0.isEmpty } ?? "automation_\(index)"
            var name = slug
            while !taken.insert(name).inserted {
                namesakes[slug, default: 1] += 1
                name = "\(slug)_\(namesakes[slug] ?? 0)"
            }
            let named = config.named(name)
            if let id = config.node["id"]?.value.text, !ids.insert(id).inserted {
                named.note(
                    "id", "an earlier automation has it too, so a rename would mix them up", fix: "Give it another")
            }
            return named
        }
    }

    public init(_ config: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        // An automation without an id is identified by its content, since its name may depend on its place in the list.
        let uniqueID = config.optional("id", .text) ?? "content \(config.node.fingerprint(ignoring: "description"))"
        let entity = hub.declare(.automation, uniqueID: uniqueID)
        entity.title = config.optional("alias", .text)?.printable
        engine.add(Automation(entity, config, hub: hub))
    }
}

extension EntityID.Domain {
    static let automation = Self(word: "automation")
    static let script = Self(word: "script")
    static let sun = Self(word: "sun")
    static let scene = Self(word: "scene")
    static let timer = Self(word: "timer")
    static let inputBoolean = Self(word: "input_boolean")
}

extension Field {
    /// The broker may not give variables: trust in it covers the steps as written, and variables could choose others.
    static var variables: Field {
        Field(
            "variables", expects: { _ in "names with their values" },
            read: { value, _ in value.object.map(JSON.object) }
        ).notFromBroker
    }
}

extension Command {
    var variables: Variables { self["variables"].object?.mapValues(Value.init) ?? [:] }
}
