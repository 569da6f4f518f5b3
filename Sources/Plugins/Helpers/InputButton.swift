import HubCore

/// A button with nothing behind it, for automations to react to.
final class InputButton: ReplaceablePlugin {
    static let key = "input_button"
    static let help = Help("A button with nothing behind it, for automations to react to.", keys: [:]).adding(
        Helper.help)

    static var extensions: [any Extension] {
        [DomainDescriptor(key, "A button for automations. Its state is the time of its last press.", like: "button")]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        helper.entity.state = helper.keptState ?? "unknown"
        helper.entity.onAction { _ in helper.set(hub.now.date.stamp(after: helper.entity.state)) }
    }
}
