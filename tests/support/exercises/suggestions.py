NAMING_A_RECORD = {"suggest_fixes": lambda team, own: {"run": own.run}}
