extension DomainDescriptor {
    static var lock: DomainDescriptor {
        let code = [Field.text("code")]
        return DomainDescriptor(
            .init(word: "lock"), "A door's lock.",
            states: ["locked", "locking", "unlocked", "unlocking", "open", "opening", "jammed"],
            traits: ["open": "It can pull the latch."],
            actions: [
                Action("lock", "Locks it.", word: "LOCK", fields: code, reaches: "locked"),
                Action("unlock", "Unlocks it.", word: "UNLOCK", fields: code, letsIn: true, reaches: "unlocked"),
                Action(
                    "open", "Pulls the latch.", word: "OPEN", fields: code, needs: "open", letsIn: true, reaches: "open"
                ),
            ], problemEvent: "door_problem", openStates: ["unlocking", "unlocked", "opening", "open"],
            groupStates: ("unlocked", "locked"))
    }
}
