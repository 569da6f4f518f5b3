import HubCore
import Templates

/// Named settings of several entities.
public final class Scene: ReplaceablePlugin {
    public static let key = "scene"
    public static let help = Help("A list of scenes, as Home Assistant writes them: each with `name` and `entities`.")
    public static let layout = Layout.list(alsoSpelt: "scenes")

    public static var extensions: [any Extension] {
        var editable = Editable(key, noun: "scene")
        editable.describe = Wording.describeScene
        return [editable]
    }

    public static func instances(in root: Config) -> [Config] { root.sections(root.spelling(key, "scenes")) }

    public init(_ config: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let name = config.value("name", .line)
        let slug = [
            config.optional("default_entity_id", .text).flatMap(EntityID.init)?.name, name,
            config.optional("id", .text),
        ].compactMap { $0?.abridged(to: 200).slug }.first {
            !$0.isEmpty
        }
        let entity = hub.declare(.scene, slug ?? "scene", uniqueID: config.optional("id", .text))
        entity.title = name
        _ = config.raw("metadata")
        config.passOver("icon")
        config.require("entities", example: "{light.hall: on}")
        hub.onceAllDeclared {
            let reader = Reader(hub)
            let settings = reader.fixed(reader.dynamic(config, "entities"), config, "entities")?.json.object ?? [:]
            if config.has("entities"), settings.isEmpty {
                config.fault("entities", "it names no entity", fix: "Write each like light.hall: on")
            }
            config.declare(entity.id, holding: settings.keys.sorted().compactMap(EntityID.init), key: "entities")
            for (id, setting) in settings.sorted(by: \.key) {
                if let (key, meant) = SceneSetting.misspeltKey(in: setting) {
                    config.note("entities", "\(key.abridged(to: 60)) of \(id) is no setting", fix: "Write \(meant)")
                }
                guard let member = reader.entity(id, config, "entities"), member.isPresent,
                    SceneSetting(setting).commands(for: member, from: .broker).isEmpty
                else { continue }
                config.note("entities", "a scene cannot bring \(id) to that state", fix: "Remove it")
            }
            engine.scenes.serve(entity) { settings }
        }
    }
}
