import ESPHomeAPI
import FoundationEssentials
import HubCore

// The kinds that mostly report.
extension Kind {
    static let binarySensor = Kind(
        messages: .binarySensor, describe: { _ in ["state_topic": "state"] },
        report: { state, listing in listing.flag("is_status") ? [] : [("state", state.onOrOff)] })

    static let sensor = Kind(
        messages: .sensor,
        describe: { listing in
            let stateClass = ["", "measurement", "total_increasing", "total", "measurement_angle"].words([
                listing.whole("state_class")
            ])
            return [
                "state_topic": "state", "unit_of_measurement": listing["unit"], "force_update": listing["is_forced"],
            ]
            .with(
                ["suggested_display_precision": JSON(min(max(listing.whole("decimals"), 0), 12))], if: !isTime(listing)
            )
            .with(["state_class": stateClass.first ?? .null], if: stateClass.first != "")
        },
        report: { state, listing in
            guard !state.flag("is_missing"), let number = state["state"].number else { return [("state", "None")] }
            guard isTime(listing) else { return [("state", "\(number)")] }
            return [("state", abs(number) < 1e11 ? Date(timeIntervalSince1970: number).rfc3339 : "None")]
        })

    static let textSensor = Kind(
        messages: .textSensor, describe: { _ in ["state_topic": "state"] },
        report: { state, _ in [("state", state.payload("state"))] })

    static let event = Kind(
        messages: .event, describe: { ["state_topic": "state", "event_types": $0["types"]] },
        report: { state, _ in [("state", JSON.object(["event_type": state["type"]]).text)] })

    /// Nothing comes on the topic, since the picture is fetched when it is wanted.
    static let camera = Kind(messages: .camera, describe: { _ in ["topic": "picture"] })

    static let update = Kind(
        messages: .update, describe: { _ in usualTopics.with(["payload_install": "INSTALL"]) },
        report: { state, _ in
            guard !state.flag("is_missing") else { return [] }
            let names = [
                "installed_version", "latest_version", "title", "release_summary", "release_url", "in_progress",
            ]
            let members = Dictionary(uniqueKeysWithValues: names.map { ($0, state[$0] == "" ? .null : state[$0]) })
            let progress = state.flag("knows_progress") ? state["progress"] : .null
            return [("state", JSON.object(members.with(["update_percentage": progress])).text)]
        }, order: { _, _, _ in ["command": 1] })

    private static func isTime(_ listing: Record) -> Bool { ["timestamp", "uptime"].contains(listing.text("class")) }
}
