import ESPHomeAPI
import HubCore

// The kinds with one thing to set.
extension Kind {
    static let `switch` = Kind(
        messages: .switch, describe: { _ in usualTopics }, report: { state, _ in [("state", state.onOrOff)] },
        order: { _, payload, _ in ["state": .bool(payload == "ON")] })

    static let button = Kind(messages: .button, describe: { _ in ["command_topic": "set"] })

    static let number = Kind(
        messages: .number,
        describe: { listing in
            usualTopics.with([
                "min": listing["min"], "max": listing["max"], "step": listing["step"],
                "unit_of_measurement": listing["unit"],
                "mode": ["auto", "box", "slider"].words([listing.whole("mode")]).first ?? .null,
            ])
        }, report: { state, _ in [("state", state.payload("state"))] },
        order: { _, payload, _ in ["state": .string(payload)] })

    static let select = Kind(
        messages: .select, describe: { usualTopics.with(["options": $0["options"]]) },
        report: { state, _ in [("state", state.payload("state"))] },
        order: { _, payload, _ in ["state": .string(payload)] })

    static let text = Kind(
        messages: .text,
        describe: { listing in
            usualTopics.with([
                "min": listing["min"], "max": listing["max"], "mode": listing.flag("is_password") ? "password" : "text",
            ])
            .with(["pattern": listing["pattern"]], if: listing["pattern"] != "")
        }, report: { state, _ in state.flag("is_missing") ? [] : [("state", state.text("state"))] },
        order: { _, payload, _ in ["state": .string(payload)] })
}
