extension DomainDescriptor {
    static var lock: DomainDescriptor {
        let code = [Field.text("code")]
        return DomainDescriptor(
            .init(word: "lock"), "A door's lock.",
            states: ["locked", "locking", "unlocked", "unlocking", "open", "opening", "jammed"],
            traits: ["open": "It can pull the latch."],
            actions: [
                Action("lock", "Locks it.", word: "LOCK", fields: code),
                Action("unlock", "Unlocks it.", word: "UNLOCK", fields: code, letsIn: true),
                Action("open", "Pulls the latch.", word: "OPEN", fields: code, needs: "open", letsIn: true),
            ], problemEvent: "door_problem", openStates: ["unlocking", "unlocked", "opening", "open"])
    }
}
