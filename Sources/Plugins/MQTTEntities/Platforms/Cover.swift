import HubCore
import Templates

enum CoverPlatform: Platform {
    static let domain = "cover"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let kind = wiring.deviceClass
        wiring.wired.isGarageDoor = kind == "garage" || kind == "gate"
        if settings.has("trust_broker") && settings.isWritten || kind == "door" {
            wiring.wired.entrance = .init(harmlessActions: [])
        }
        let height = Scale(("position_closed", 0), ("position_open", 100), in: settings)
        let slats = Scale(("tilt_min", 0), ("tilt_max", 100), in: settings)
        let ends = [
            "position_closed": height.zero, "position_open": height.full, "tilt_min": slats.zero,
            "tilt_max": slats.full,
        ].mapValues { Value(JSON.number($0)) }
        let hasState = settings.has("state_topic")
        let hasPosition = settings.has("position_topic")
        wiring.read(
            "position_topic", with: .init(template: wiring.cachedTemplate("position_template"), variables: ends)
        ) {
            cover, text in
            guard text != "None" || cover.link == nil else {
                cover.attributes["current_position"] = nil
                return
            }
            let members = text.jsonObject
            if let tilt = members?["tilt_position"]?.number {
                cover.attributes["current_tilt_position"] = .number(slats.percent(of: tilt))
            }
            let percent = height.percent(of: try (members?["position"]?.scalarText ?? text).number())
            cover.attributes["current_position"] = .number(percent)
            if !hasState { cover.state = restingState(at: percent) }
        }
        // The state is wired after the position, since `stopped` depends on the position if both come in one message.
        let toggle = CoverToggle()
        wireState(wiring, settings, hasPosition: hasPosition, toggle: toggle)
        let reportsTilt = wiring.show(
            "tilt_status_topic", with: .init(template: wiring.cachedTemplate("tilt_status_template"), variables: ends),
            as: "current_tilt_position", .number(convert: slats.percent))
        let isAssumed = wiring.isOptimistic || !hasState && !hasPosition && !reportsTilt
        wireMoving(wiring, isAssumed: isAssumed, toggle: toggle)
        let positioner = wiring.outlet("set_position_topic", template: "set_position_template")
        if let positioner {
            wiring.on("set_cover_position") { cover, command in
                let percent = (command["position"].number ?? 0).rounded(.down)
                try cover.send(
                    positioner, height.value(at: percent), ends.merging(["position": .int(Int(percent))]) { $1 })
                if isAssumed { cover.rest(at: percent) }
            }
        }
        let tilts = wireTilting(
            wiring, settings, slats: slats, ends: ends, isAssumed: settings.flag("tilt_optimistic") || !reportsTilt)
        wiring.describe { $0.traits = Set((positioner == nil ? [] : ["position"]) + (tilts ? ["tilt"] : [])) }
    }

    private static func wireState(_ wiring: Wiring, _ settings: Settings, hasPosition: Bool, toggle: CoverToggle) {
        let reading = Reading.words(
            ["stopped", "opening", "closing", "open", "closed"].map { (settings.text("state_\($0)", $0), .string($0)) })
        wiring.read("state_topic", with: wiring.reader("value_template")) { cover, text in
            let state = try reading.read(text, !cover.readsAsDiscovered)
            let isShut =
                hasPosition ? cover.attributes["current_position"] == 0 : ["closed", "closing"].contains(cover.state)
            try cover.set(nil, to: state == "stopped" ? isShut ? "closed" : "open" : state)
            toggle.note(cover.state)
        }
    }

    private static func wireMoving(_ wiring: Wiring, isAssumed: Bool, toggle: CoverToggle) {
        wiring.wireTravel(of: domain, to: wiring.outlet("command_topic"), usualStop: "STOP", isAssumed: isAssumed)
        guard wiring.wired.actions["open_cover"] != nil, wiring.wired.actions["close_cover"] != nil else { return }
        wiring.on("toggle") { cover, command in
            let action = toggle.action(
                state: cover.state, position: cover.attributes["current_position"],
                canStop: cover.actions["stop_cover"] != nil)
            try cover.actions[action]?(cover, command)
        }
    }

    /// Wires the tilt actions, and returns whether the cover's slats can be turned.
    private static func wireTilting(
        _ wiring: Wiring, _ settings: Settings, slats: Scale, ends: [String: Value], isAssumed: Bool
    ) -> Bool {
        let angles = ["tilt_start_angle", "tilt_end_angle"].compactMap { settings.optional($0, .number(-90...90)) }
        let level =
            angles.count == 2 && angles[0] != angles[1]
            ? min(max((angles[0] * 100 / (angles[0] - angles[1])).rounded(), 0), 100) : nil
        let open = settings.optional("open_tilt_position", .number(0...100)) ?? level
        let closed = settings.list("closed_tilt_positions", .number(0...100)).first ?? open.map { $0 == 0 ? 100 : 0 }
        let openValue = settings.number("tilt_opened_value", 100)
        let closedValue = settings.number("tilt_closed_value", 0)
        let stop = settings.payload("payload_stop_tilt", "STOP")
        guard let outlet = wiring.outlet("tilt_command_topic", template: "tilt_command_template") else { return false }
        /// The older keys give the device's own number, which its template then also sees as `tilt_position`.
        func tilt(_ cover: MQTTEntity, to percent: Double?, or own: Double = 0) throws {
            let position = Value(JSON.number(percent ?? own))
            try cover.send(
                outlet, percent.map { slats.value(at: $0) } ?? position,
                ends.merging(["tilt_position": position]) { $1 })
            if isAssumed { cover.attributes["current_tilt_position"] = .number(percent ?? slats.percent(of: own)) }
        }
        wiring.on("open_cover_tilt") { cover, _ in try tilt(cover, to: open, or: openValue) }
        wiring.on("close_cover_tilt") { cover, _ in try tilt(cover, to: closed, or: closedValue) }
        wiring.on("set_cover_tilt_position") { try tilt($0, to: $1["tilt_position"].number?.rounded(.down)) }
        wiring.on("stop_cover_tilt", send: stop, to: Outlet(key: outlet.key, topic: outlet.topic))
        wiring.allow("toggle_cover_tilt")
        return true
    }
}
