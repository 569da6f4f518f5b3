import HubCore

// The Home app shows "Opening…" or "Closing…" whenever a target differs from the state. So each target here follows
// what the thing really does, also when something else has moved it or a command has come to nothing.
extension Service {
    static func door(_ cover: Entity) -> Service {
        let stopped = 4.0
        let state = Characteristic(.doorState, whileUnknown: stopped) {
            ["open": 0, "closed": 1, "opening": 2, "closing": 3][cover.state]
        }
        let target = Characteristic(.doorTarget) {
            guard cover.snapshot.isKnown else { return nil }
            return ["closed", "closing"].contains(cover.attributes["target"]?.string ?? cover.state) ? 1 : 0
        }
        let obstruction = Characteristic(.obstruction) {
            cover.snapshot.isKnown ? (cover.attributes["obstructed"] == true ? 1 : 0) : nil
        }
        // A door that gives its own target has changed that by the time that it answers a command.
        return Service(
            kind: .garageDoor, characteristics: [state, target, obstruction],
            patience: cover.attributes["target"] == nil ? .seconds(15) : .zero
        ) { [($0[.doorTarget] == 0 ? "open_cover" : "close_cover", [:])] }
    }

    static func lock(_ lock: Entity) -> Service {
        let jammed = 2.0
        let unknown = 3.0
        // A lock that is told to lock again reports `locking`, though it has never been open.
        var wasLocked = false
        let state = Characteristic(.lockState, whileUnknown: unknown) {
            if lock.state != "locking" { wasLocked = lock.state == "locked" }
            let states = [
                "locked": 1, "unlocking": 1, "locking": wasLocked ? 1 : 0, "jammed": jammed, "unknown": unknown,
            ]
            return lock.state == "unavailable" ? nil : states[lock.state] ?? 0
        }
        let target = Characteristic(.lockTarget) {
            lock.state == "unavailable" ? nil : ["locked", "locking"].contains(lock.state) ? 1 : 0
        }
        return Service(kind: .lock, characteristics: [state, target], patience: .seconds(15)) {
            [($0[.lockTarget] == 1 ? "lock" : "unlock", [:])]
        }
    }

    static func blind(_ cover: Entity) -> Service {
        let stopsAnywhere = cover.has("set_cover_position")
        func position() -> Double? {
            cover.number("current_position", or: ["open", "closing"].contains(cover.state) ? 100 : 0)
        }
        let characteristics = [
            Characteristic(.position, read: position),
            Characteristic(.positionTarget, step: stopsAnywhere ? 1 : 100) {
                ["opening": 100, "closing": 0][cover.state] ?? position()
            },
            Characteristic(.positionState) { ["closing": 0, "opening": 1][cover.state] ?? 2 },
        ]
        return Service(kind: .blind, characteristics: characteristics, patience: .seconds(15)) { values in
            let target = values[.positionTarget] ?? 0
            return stopsAnywhere
                ? [("set_cover_position", ["position": .number(target)])]
                : [(target < 50 ? "close_cover" : "open_cover", [:])]
        }
    }
}
