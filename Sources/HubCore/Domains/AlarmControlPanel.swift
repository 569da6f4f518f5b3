extension DomainDescriptor {
    static var alarmControlPanel: DomainDescriptor {
        let code = [Field.text("code")]
        let modes = ["home", "away", "night", "vacation", "custom_bypass"]
        let arming = modes.map {
            Action(
                "alarm_arm_\($0)", "Arms it in that mode.", word: "ARM_\($0.uppercased())", fields: code,
                reaches: "armed_\($0)")
        }
        return DomainDescriptor(
            .init(word: "alarm_control_panel"), "A burglar alarm.",
            states: ["disarmed", "arming", "disarming", "pending", "triggered"] + modes.map { "armed_\($0)" },
            actions: [
                Action("alarm_disarm", "Disarms it.", word: "DISARM", fields: code, letsIn: true, reaches: "disarmed")
            ] + arming
                + [Action("alarm_trigger", "Sets it off.", word: "TRIGGER", fields: code)],
            problemEvent: "door_problem", openStates: ["disarming", "disarmed"], restStates: ["disarmed"]
        )
    }
}
