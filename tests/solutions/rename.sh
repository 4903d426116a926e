sed -i 's/^log()/report()/; s/log "/report "/g; s/log done/report done/; s/:-log/:-report/' ./*.sh
