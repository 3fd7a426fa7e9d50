from comporta.cli.main import comporta

comporta()
